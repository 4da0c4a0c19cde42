"""How each model was trained, as its own folder tells it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from phrasemill.evaluation.findings import Training
from phrasemill.model.folder import SETTINGS_FILE, read_settings
from phrasemill.records.models import ModelRecord


def read_trainings(
    weights: Path, records: Iterable[ModelRecord], extra_seeds: Sequence[int]
) -> dict[str, Training]:
    """Of the records that have a folder with training settings."""
    found = {}
    for record in (record for record in records if (weights / record.name / SETTINGS_FILE).exists()):
        if "training" in (info := read_settings(weights / record.name)["info"]):
            found[record.name] = _training(info, record, extra_seeds if record.has_extra_seeds else [])
    return found


def _training(info: Mapping[str, Any], record: ModelRecord, extra_seeds: Sequence[int]) -> Training:
    # A model that goes on from another lists that one's section, and then its own.
    sections = [section for section in info.values() if isinstance(section, Mapping) and "epochs" in section]
    shared, own = info["training"], sections[-1] if sections else {}
    by_autograd = (
        record.composition or shared.get("step_blocks", 0) > 1 or shared.get("device", "cpu") != "cpu"
    )
    is_adagrad, is_second_stage = bool(own and by_autograd), "start" in own
    starts = [
        own.get("start"),
        info.get("warm_start", {}).get("release"),
        (info.get("teacher") or {}).get("name"),
        shared.get("initial_vectors"),
    ]
    return Training(
        seeds=[shared["seed"], *extra_seeds],
        dimension=shared["dimension"],
        **{key: own.get(key) for key in ("epochs", "window", "window_growth", "subsample")},
        negatives=own.get("negatives") if record.has_negatives else None,
        rate=shared["adagrad_rate"] if is_adagrad and not is_second_stage else own.get("learning_rate"),
        is_adagrad=is_adagrad,
        start=next(filter(None, starts), ""),
        is_second_stage=is_second_stage,
    )

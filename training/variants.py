"""The `variants` stage: each word model again with SIF or finishing, saved as a model of its own."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from phrasemill.model.folder import AS_TRAINED, SavedModel, read_model, save_model
from phrasemill.model.kinds.additive import Additive
from phrasemill.model.sif import with_sif
from phrasemill.records.models import FINISHED, SIF, UNFINISHED, ModelRecord
from phrasemill.settings.models import ModelLists
from phrasemill.settings.training import FinishingSettings
from phrasemill.storage.files import write_json
from phrasemill.training.finishing import finished_tensors
from phrasemill.workspace import layout


def finished(saved: SavedModel, settings: FinishingSettings) -> SavedModel:
    tensors = finished_tensors(saved.tensors, saved.vocabulary, settings)
    info = {**saved.info, "finishing": settings.model_dump()}
    return replace(saved, kind=Additive.kind, tensors=tensors, info=info)


def _unfinished(saved: SavedModel) -> SavedModel:
    unused = ("spelling_", AS_TRAINED, "output")
    tensors = {name: tensor for name, tensor in saved.tensors.items() if not name.startswith(unused)}
    info = {key: value for key, value in saved.info.items() if key != "finishing"}
    info["tree_fct"] = own = info["tree_fct"] | {"first_word": 0.0}
    tensors["input"] = saved.tensors[AS_TRAINED + "input"]
    tensors["tree_weights"] = saved.tensors[AS_TRAINED + "tree_weights"] * np.float32(own["strength"])
    return replace(saved, tensors=tensors, info=info)


def variants_of(
    saved: SavedModel, record: ModelRecord, extra_rows: Collection[str], finishing: FinishingSettings
) -> Iterator[SavedModel]:
    """Under the names of their rows."""
    steps = {SIF: with_sif, FINISHED: lambda model: finished(model, finishing), UNFINISHED: _unfinished}
    made = {record.name: saved}
    for name in record.variants(extra_rows):
        start, mark, step = name.rpartition("+")
        variant = replace(steps[mark + step](made[start]), name=name)
        if mark + step != SIF:
            made[name] = variant
        yield variant


def run(lists: ModelLists, extra_rows: Collection[str], finishing: FinishingSettings) -> None:
    # DVC would not restore an empty folder.
    names = [name for record in lists.records for name in record.variants(extra_rows)]
    write_json(layout.VARIANTS / "variants.json", {"version": 1, "models": names})
    for record in (record for record in lists.records if record.variants(extra_rows)):
        for variant in variants_of(read_model(layout.WEIGHTS / record.name), record, extra_rows, finishing):
            save_model(layout.VARIANTS / variant.name, **vars(variant))
        print(f"variants: {', '.join(record.variants(extra_rows))}", flush=True)

"""How each model was trained, so that a reader can tell whether a comparison is fair."""

from phrasemill.evaluation.findings import Findings, Training
from phrasemill.evaluation.report.table import Cell, Group, Table, cells

_COLUMNS = ["epochs", "dimension", "window", "negatives", "subsampling", "rate"]


def _shown(own: Training) -> dict[str, str]:
    def text(value: float | None) -> str:
        return "" if value is None else f"{value:g}"

    window = text(own.window) + (f" + {own.window_growth} × height" if own.window_growth else "")
    rate = text(own.rate) + " (AdaGrad)" * own.is_adagrad
    values = text(own.epochs), text(own.dimension), window, text(own.negatives), text(own.subsample), rate
    return dict(zip(_COLUMNS, values, strict=True))


def settings_table(findings: Findings) -> Table | None:
    """It has no timings, which would differ between two runs of one workspace."""
    if not (trainings := findings.trainings):
        return None
    rows = [
        [*cells(model, own.start, *_shown(own).values()), Cell(", ".join(map(str, own.seeds)))]
        for model, own in trainings.items()
    ]
    by_epochs: dict[int, list[str]] = {}
    for model, own in trainings.items():
        if own.epochs and not own.is_second_stage:
            by_epochs.setdefault(own.epochs, []).append(model)
    notes = ["A row such as MODEL+sif has its model's training. The other settings are in params.yaml."]
    if len(by_epochs) > 1:
        listed = "; ".join(f"{count} for {', '.join(own)}" for count, own in sorted(by_epochs.items()))
        notes.insert(0, f"The trainers' epochs differ, so their scores are not for equal effort: {listed}.")
    if any(own.is_second_stage for own in trainings.values()):
        notes.append("A model that starts from another makes its epochs over phrases, after that model's.")
    columns = ["model", "starts from", *_COLUMNS, "seeds"]
    return Table("settings", "How each model was trained", columns, [Group("", rows)], notes, text_columns=2)


def differing_settings(findings: Findings, first: str, second: str) -> str:
    """A sentence on what else sets two models' scores apart. Empty if nothing is known to."""
    if not {first, second} <= findings.trainings.keys():
        return ""
    ours, theirs = (_shown(findings.trainings[model]) for model in (first, second))
    listed = [f"{key} ({ours[key]} and {theirs[key]})" for key in _COLUMNS if ours[key] != theirs[key]]
    return f"{first} and {second} also differ in {', '.join(listed)}." if listed else ""

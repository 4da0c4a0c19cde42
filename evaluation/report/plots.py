"""The report's plots, as SVG. Each is narrow enough to read on a phone."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phrasemill.evaluation.findings import LengthChange
from phrasemill.evaluation.report.comparisons import duels
from phrasemill.evaluation.report.run import Run
from phrasemill.evaluation.scores import Difference

_BETTER, _WORSE, _NEUTRAL = "#17679b", "#b8500f", "#7b838c"
_WIDTH_INCHES = 3.6


@dataclass(frozen=True)
class Plot:
    caption: str
    svg: str


def make_plot(caption: str, height_inches: float, draw: Callable[[Axes], None]) -> Plot:
    # A fixed salt and no date keep the bytes the same; tags such as PRP$ are not mathematics.
    with matplotlib.rc_context({"svg.hashsalt": "phrasemill", "text.parse_math": False, "font.size": 8.5}):
        figure = Figure((_WIDTH_INCHES, height_inches), layout="constrained")
        axes = figure.add_subplot()
        axes.spines[["top", "right"]].set_visible(False)
        draw(axes)
        stream = io.StringIO()
        figure.savefig(stream, format="svg", metadata={"Date": None, "Creator": None})
    return Plot(caption, stream.getvalue())


def _label_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.axvline(0, color="black", linewidth=0.7)


def difference_plots(run: Run) -> Iterator[Plot]:
    for duel in duels(run.tasks(), run.rivals):
        if (record := run.records.get(duel.model)) and record.plots_rivals:
            caption = f"{duel.model} minus {duel.rival}, with 95% intervals. Filled points are significant."
            draw = partial(draw_differences, duel.differences, f"points above {duel.rival}")
            yield make_plot(caption, 0.7 + 0.2 * len(duel.differences), draw)


def draw_differences(gaps: Mapping[str, Difference], label: str, axes: Axes) -> None:
    for place, gap in enumerate(gaps.values()):
        colour = (_BETTER if gap.value > 0 else _WORSE) if gap.significant else _NEUTRAL
        axes.hlines(place, gap.low, gap.high, color=colour)
        axes.plot(gap.value, place, "o", ms=5, color=colour, mfc=colour if gap.significant else "white")
    _label_rows(axes, list(gaps))
    axes.set_xlabel(label)


def loss_plots(run: Run) -> Iterator[Plot]:
    for model, curve in run.curves.items():
        if curve:
            yield make_plot(f"Training loss of {model}", 1.9, partial(_draw_curve, curve))


def _draw_curve(curve: Sequence[tuple[float, float]], axes: Axes) -> None:
    axes.plot(*zip(*curve, strict=True), color=_BETTER, marker="o" if len(curve) == 1 else "")
    axes.set(xlabel="passes", ylabel="loss", xlim=(0, None))


def length_plots(run: Run) -> Iterator[Plot]:
    if (lengths := run.findings.lengths) and lengths.by_tag:
        caption = "Change in relative vector length from C-BOW to C-PHRASE, by tag"
        yield make_plot(caption, 0.7 + 0.17 * len(lengths.by_tag), partial(_draw_lengths, lengths.by_tag))


def _draw_lengths(tags: Sequence[LengthChange], axes: Axes) -> None:
    colours = [_BETTER if tag.change > 0 else _WORSE for tag in tags]
    axes.barh(range(len(tags)), [tag.change for tag in tags], color=colours)
    _label_rows(axes, [f"{tag.name} ({tag.words:,})" for tag in tags])
    axes.locator_params("x", nbins=5)
    axes.set(xlabel="change in relative length", ylabel="tag (words)")

"""Curves of score against CPU time: the time that two trainers need for the same score, and their plot."""

import io
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter


class Point(NamedTuple):
    """A whole run, with its own schedule of rates. A curve's points are in the order of their passes."""

    passes: int
    seconds: float
    score: float


class Race(NamedTuple):
    score: float
    our_seconds: float
    their_seconds: float


_LINES = {
    "skipgram": ("skip-gram", "#17679b"),
    "cbow": ("C-BOW", "#b8500f"),
    "cphrase": ("C-PHRASE", "#2e7d4f"),
}


def seconds_to(score: float, curve: Sequence[Point]) -> float:
    """When the curve first gets there, on a log axis. The first run's time, if even that scores more."""
    if curve[0].score >= score:
        return curve[0].seconds
    before, after = next(pair for pair in pairwise(curve) if pair[1].score >= score)
    share = (score - before.score) / (after.score - before.score)
    return float(before.seconds * (after.seconds / before.seconds) ** share)


def race(ours: Sequence[Point], theirs: Sequence[Point]) -> Race:
    """To the highest score that both reach."""
    score = min(max(point.score for point in curve) for curve in (ours, theirs))
    return Race(score, seconds_to(score, ours), seconds_to(score, theirs))


def plot(ours: Mapping[str, Sequence[Point]], gensims: Mapping[str, Sequence[Point]], title: str) -> str:
    """As SVG. A fixed salt and no date keep the bytes the same."""
    with matplotlib.rc_context({"svg.hashsalt": "phrasemill", "svg.fonttype": "none", "font.size": 9}):
        drawing = Figure((7, 3.8), layout="constrained")
        axes = drawing.add_subplot()
        for owner, curves, style in (("our", ours, "o-"), ("gensim's", gensims, "s--")):
            for name, curve in curves.items():
                (label, colour), (_, seconds, scores) = _LINES[name], zip(*curve, strict=True)
                axes.plot(seconds, scores, style, color=colour, markersize=4, label=f"{owner} {label}")
                for passes, *place in curve:
                    axes.annotate(
                        str(passes), (place[0], place[1]), (-8, 4), textcoords="offset points", color=colour
                    )
        axes.set(xscale="log", xlabel="CPU-seconds of training (log scale)", ylabel="MEN dev", title=title)
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        axes.xaxis.set_major_formatter("{x:g}")
        axes.margins(0.06, 0.1)
        axes.grid(color="#e6e8ea")
        axes.spines[["top", "right"]].set_visible(False)
        drawing.legend(loc="outside right center", frameon=False, handlelength=3)
        drawing.savefig(stream := io.StringIO(), format="svg", metadata={"Date": None, "Creator": None})
    return stream.getvalue()

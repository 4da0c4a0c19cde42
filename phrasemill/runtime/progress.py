"""Progress on standard error: a live bar on a terminal, an occasional line in a log."""

import sys
from typing import Any, TextIO

from tqdm import tqdm

_LOG_INTERVAL_SECONDS = 30
_LOG_FORMAT = "{desc}: {percentage:.0f}%, {n_fmt}/{total_fmt} [{elapsed}<{remaining}, {rate_fmt}]"


class _LogLines:
    """Turns tqdm's redraws of one line into whole lines."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        if text.strip():
            print(text.strip(), file=self._stream, flush=True)

    def flush(self) -> None:
        self._stream.flush()


def progress_bar(title: str, total: float | None, unit: str, done: int = 0) -> "tqdm[Any]":
    options: dict[str, Any] = {"desc": title, "total": total, "unit": f" {unit}", "smoothing": 0}
    options |= {"initial": done, "unit_scale": total is None or total >= 10_000}
    if not sys.stderr.isatty():
        options |= {
            "file": _LogLines(sys.stderr),
            "mininterval": _LOG_INTERVAL_SECONDS,
            "maxinterval": 10 * _LOG_INTERVAL_SECONDS,
            "bar_format": _LOG_FORMAT if total else None,
        }
    return tqdm(**options)

"""Finds the documents that crash the parser, whether by an exception or by killing its process."""

import os
import pickle
import queue
import re
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any, TypeVar

from phrasemill.errors import PhrasemillError

Parsed = TypeVar("Parsed")
Parse = Callable[[Sequence[str], Sequence[str]], Parsed]
"""Takes documents' texts and forms."""

_HARMLESS = ["Rain fell."], ["raw"]
_REPORT_CHARACTERS = 300
# As PyTorch, cuBLAS and cuDNN say it, and as `ChildProcess` reports the kernel's remedy.
_NO_MEMORY = re.compile(
    r"out of memory|allocate memory|bad_alloc|_ALLOC(ATION)?_FAILED|_STATUS_NOT_INITIALIZED|died \(Killed"
)


def parse_around_crashes(
    parse: Parse[Parsed], texts: Sequence[str], forms: Sequence[str]
) -> tuple[Parsed, list[tuple[int, str]]]:
    """The parse with those documents emptied that crash it alone, and the place and fault of each."""
    with _catching_crashes():
        return parse(texts, forms), []
    # A parser that fails on anything is the stage's error, not the documents'.
    with _naming_lack_of_memory():
        parse(*_HARMLESS)

    def crashes_in(start: int, stop: int) -> Iterator[tuple[int, str]]:
        with _catching_crashes() as faults:
            parse(texts[start:stop], forms[start:stop])
        if faults and stop - start == 1:
            # A lack of memory is the machine's fault, and the cache would remember it as the document's.
            if _NO_MEMORY.search(faults[0]):
                raise MemoryError(faults[0])
            yield start, faults[0][:_REPORT_CHARACTERS]
        elif faults:
            yield from crashes_in(start, middle := (start + stop) // 2)
            yield from crashes_in(middle, stop)

    half = len(texts) // 2
    crashes = dict([*crashes_in(0, half), *crashes_in(half, len(texts))])
    # All the others in one batch again, so that their trees do not depend on how the search went.
    emptied = ["" if place in crashes else text for place, text in enumerate(texts)]
    with _naming_lack_of_memory():
        return parse(emptied, forms), list(crashes.items())


@contextmanager
def _catching_crashes() -> Iterator[list[str]]:
    faults: list[str] = []
    try:
        yield faults
    except (MemoryError, OSError):
        raise
    except Exception as error:
        report = error.cause if isinstance(error, PhrasemillError) else f"{type(error).__name__}: {error}"
        faults.append(" ".join(report.split()))


@contextmanager
def _naming_lack_of_memory() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if report := _NO_MEMORY.search(str(error)):
            raise MemoryError(report[0]) from error
        raise


class ChildProcess:
    """Calls a function in a process of its own, which is started again whenever it dies.

    Not `multiprocessing`, which Dask's workers may not use.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._child: subprocess.Popen[bytes] | None = None

    def __call__(self, *arguments: object) -> Any:
        command = [sys.executable, "-P", "-m", __name__]
        child = self._child or subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._child = child
        assert child.stdin and child.stdout  # noqa: PT018
        try:
            _send(child.stdin, (self._function, arguments))
            result, error = pickle.load(child.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            self.close()
            ending = signal.strsignal(-child.returncode) if child.returncode < 0 else child.returncode
            remedy = "check the machine's memory and the parser's models"
            raise PhrasemillError("parse", f"the parser's process died ({ending})", remedy) from None
        if error:
            raise error
        return result

    def close(self) -> None:
        if self._child:
            with suppress(BrokenPipeError), self._child:
                self._child = None


def _send(pipe: IO[bytes], value: object) -> None:
    pipe.write(pickle.dumps(value))
    pipe.flush()


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    calls: queue.SimpleQueue[tuple[Callable[..., Any], tuple[object, ...]]] = queue.SimpleQueue()

    def listen() -> None:
        """The pipe closes when the parent is done or dead, and this process ends at once."""
        try:
            while True:
                calls.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        function, arguments = calls.get()
        try:
            _send(answers, (function(*arguments), None))
        except Exception as error:
            try:
                portable = pickle.loads(pickle.dumps(error))
            except Exception:
                portable = RuntimeError(traceback.format_exception_only(error)[-1])
            _send(answers, (None, portable))


if __name__ == "__main__":
    _serve()

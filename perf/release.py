"""Release 0.1.0 beside today's code, for ratios within one run."""

import os
import subprocess
import sys
from pathlib import Path

from perf.harness import Bench
from phrasemill.runtime import environment

TODAY = Path(__file__).parents[1]
COMMAND = [sys.executable, "-P", "-c", "from phrasemill.cli.main import main; main()"]
_RELEASE = "e595e0c"


def released_code(bench: Bench) -> Path:
    """It stays in the scratch folder, and with it what Python and Numba have compiled."""
    if not (folder := bench.scratch / _RELEASE).exists():
        (partial := folder.with_suffix(".partial")).mkdir(exist_ok=True)
        archive = subprocess.check_output(["git", "archive", _RELEASE], cwd=TODAY)
        subprocess.run(["tar", "-x"], input=archive, cwd=partial, check=True)
        partial.rename(folder)
    return folder


def variables_for(code: Path, cache: Path, workers: int | None) -> dict[str, str]:
    """Without `workers`, their number is the default."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = os.environ | environment.ONE_MACHINE | {"PATH": path, "PYTHONPATH": str(code)}
    # An installed package has its bytecode.
    variables |= {"PYTHONDONTWRITEBYTECODE": "", "PHRASEMILL_CACHE": str(cache)}
    return variables | {"PHRASEMILL_WORKERS": str(workers or "")}

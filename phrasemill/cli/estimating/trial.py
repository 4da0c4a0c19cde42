"""Run one stage in each of some workspaces, in this process, and report what that took."""

import json
import os
import resource
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.settings.file import load_settings
from phrasemill.workspace import layout
from phrasemill.workspace.running import run_stage


def peak_bytes() -> int:
    # Linux carries `ru_maxrss` over from the parent process, but not this.
    if (status := Path("/proc/self/status")).exists():
        return 1024 * int(status.read_text().partition("VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main() -> None:
    (stage, *arguments), workspaces = json.loads(sys.argv[1])
    seconds: list[float] = []
    for workspace in workspaces:
        os.chdir(workspace)
        if stage in ("parse", "teach"):
            os.environ["PHRASEMILL_CACHE"] = f"{workspace}/cache{len(seconds)}"
        started = time.process_time()
        try:
            with redirect_stdout(sys.stderr):
                run_stage(load_settings(layout.PARAMS), stage, *arguments)
        except PhrasemillError as error:
            sys.exit(str(error))
        seconds.append(time.process_time() - started)
    print(json.dumps([seconds, peak_bytes()]))


if __name__ == "__main__":
    main()

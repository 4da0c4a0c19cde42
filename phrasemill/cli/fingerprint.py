"""The `fingerprint` stage, which always runs, and runs first.

It refuses impossible settings before any work. Then it writes a fingerprint for each job to depend on,
because DVC can watch only the workspace.
"""

from pathlib import Path

from phrasemill.pipeline.parse_cache import refill_cache
from phrasemill.settings import Settings
from phrasemill.settings.file import check_inputs_are_safe
from phrasemill.storage.files import write_json
from phrasemill.workspace import layout
from phrasemill.workspace.changes import file_digests, usable_start
from phrasemill.workspace.declaration import fingerprint_path
from phrasemill.workspace.fingerprints import fingerprint_of
from phrasemill.workspace.stages import planned_jobs


def run(settings: Settings) -> None:
    check_inputs_are_safe(settings, Path())
    jobs = planned_jobs(settings)
    file_digests(settings, [key for job in jobs for key in job.keys])
    for job in jobs:
        for check in job.stage.checks:
            job.call(check)
    start, reasons = usable_start(settings)
    if reasons:
        print(f"fingerprint: training afresh, because of {', '.join(reasons)}")
    for job in jobs:
        write_json(fingerprint_path(job.name), fingerprint_of(job, start))
    # DVC deletes `data/parsed` before it runs `parse`, so that stage cannot do this itself.
    if restored := refill_cache(layout.PARSED):
        print(f"fingerprint: put {restored:,} shards of {layout.PARSED} back in the cache")

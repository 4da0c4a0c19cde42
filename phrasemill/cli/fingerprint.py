"""The `fingerprint` stage, which always runs, and runs first.

It refuses impossible settings before any work. Then it writes a fingerprint for each job to depend on,
because DVC can watch only the workspace.
"""

import shutil
from pathlib import Path

from phrasemill.pipeline.parse_cache import uncached_shards
from phrasemill.pipeline.reparsing import reparse_notice
from phrasemill.settings import Settings
from phrasemill.settings.file import check_inputs_are_safe
from phrasemill.storage.files import write_json
from phrasemill.workspace import layout
from phrasemill.workspace.changes import file_digests, usable_start
from phrasemill.workspace.declaration import Job, fingerprint_path
from phrasemill.workspace.experiments import link_untracked_inputs
from phrasemill.workspace.fingerprints import changes_in_recipe, fingerprint_of, with_retries
from phrasemill.workspace.stages import STAGES, planned_jobs
from phrasemill.workspace.users_files import check_outputs_hold_only_ours

# These decide which files are read, and not how.
_CHOOSING_FILES = ("corpus.sources", "corpus.quarantine", "corpus.exclude", "corpus.max_broken_share")


def say_what_is_parsed_again(settings: Settings, prefix: str = "") -> None:
    reading = [
        name for name in changes_in_recipe(Job(STAGES["ingest"], settings)) if name not in _CHOOSING_FILES
    ]
    if notice := reparse_notice(settings.parser, reading):
        print(prefix + notice, flush=True)


def run(settings: Settings) -> None:
    check_inputs_are_safe(settings, Path())
    link_untracked_inputs(settings)
    jobs = planned_jobs(settings)
    check_outputs_hold_only_ours(jobs)
    file_digests(settings, [key for job in jobs for key in job.keys])
    for job in jobs:
        for check in job.stage.checks:
            job.call(check)
    start, reasons = usable_start(settings)
    if reasons:
        print(f"fingerprint: training afresh, because of {', '.join(reasons)}")
    fingerprints = {fingerprint_path(job.name): with_retries(job, fingerprint_of(job, start)) for job in jobs}
    # DVC deletes `data/parsed` before it runs `parse`, so that stage cannot do these two itself.
    if uncached := uncached_shards(layout.PARSED):
        from phrasemill.pipeline.stages.refill import refill_cache  # Beam takes seconds to import.

        print(f"fingerprint: put {refill_cache(uncached):,} shards of {layout.PARSED} back in the cache")
    say_what_is_parsed_again(settings, "fingerprint: ")
    shutil.rmtree(layout.FINGERPRINTS, ignore_errors=True)
    for path, fingerprint in fingerprints.items():
        write_json(path, fingerprint)

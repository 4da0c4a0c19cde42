"""What a job works from, besides other jobs' outputs: its settings, its code and files outside DVC's view."""

import json
import uuid
from collections.abc import Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from phrasemill.errors import PhrasemillError
from phrasemill.runtime.code import code_digest
from phrasemill.settings.warm_start import WarmStartSettings
from phrasemill.storage.files import file_digest
from phrasemill.workspace.changes import file_digests
from phrasemill.workspace.declaration import Job, fingerprint_path
from phrasemill.workspace.lineage import RECORD, start_folder

Fingerprint = dict[str, Any]
CODE = "phrasemill's code"
_RETRY = "the last retry"


def recipe_of(job: Job) -> Fingerprint:
    """The part that needs no file of the user's. A key names its entry as a message would."""
    entries = {CODE: code_digest(*job.modules)} | {key: job.value(key) for key in job.keys}
    return dict(to_jsonable_python(entries))


def fingerprint_of(job: Job, start: WarmStartSettings | None) -> Fingerprint:
    entries = recipe_of(job)
    entries |= {f"the file of {key}": digest for key, digest in file_digests(job.settings, job.keys).items()}
    for name, call in job.stage.outside.items():
        entries[f"the files of {name}" if "." in name else name] = job.call(call)
    if job.stage.warm and start:
        # A release never changes, so its record stands for it.
        entries["the release to start from"] = [start, file_digest(start_folder(start) / RECORD)]
    return dict(to_jsonable_python(entries))


def _stored(job: Job) -> Fingerprint:
    path = fingerprint_path(job.name)
    return json.loads(path.read_bytes()) if path.is_file() else {}


def stored_fingerprint(job: Job) -> Fingerprint:
    return {name: entry for name, entry in _stored(job).items() if name != _RETRY}


def _is_worth_retrying(job: Job) -> bool:
    try:
        return all(path.exists() for path in job.writes) and any(map(job.call, job.stage.retries))
    except (PhrasemillError, OSError, ValueError):
        return True  # The stage will write a damaged output anew, or report a wrong download.


def with_retries(job: Job, fingerprint: Fingerprint) -> Fingerprint:
    """A new mark makes DVC run the job again. The mark then stays, or DVC would restore the older output."""
    # A job whose fingerprint has changed will ask again by itself.
    if job.stage.retries and stored_fingerprint(job) in ({}, fingerprint) and _is_worth_retrying(job):
        return fingerprint | {_RETRY: uuid.uuid4().hex}
    return fingerprint | {name: mark for name, mark in _stored(job).items() if name == _RETRY}


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """Within a section of the settings, the keys that differ."""
    found = []
    for name in {**old, **new}:
        before, after = old.get(name), new.get(name)
        if isinstance(before, dict) and isinstance(after, dict) and " " not in name:
            found += [f"{name}.{key}" for key in {**before, **after} if before.get(key) != after.get(key)]
        elif before != after:
            found.append(name)
    return found


def changes_in_recipe(job: Job) -> list[str]:
    """Since the last run. Without a fingerprint from then, the code is taken to have changed."""
    new, old = recipe_of(job), stored_fingerprint(job)
    return differences({name: old.get(name) for name in new}, new) if old else [CODE]

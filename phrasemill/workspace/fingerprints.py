"""What a job works from, besides other jobs' outputs: its settings, its code and files outside DVC's view."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from phrasemill.runtime.code import code_digest
from phrasemill.settings.warm_start import WarmStartSettings
from phrasemill.storage.files import file_digest
from phrasemill.workspace.changes import file_digests
from phrasemill.workspace.declaration import Job, fingerprint_path
from phrasemill.workspace.lineage import RECORD, start_folder

Fingerprint = dict[str, Any]


def fingerprint_of(job: Job, start: WarmStartSettings | None) -> Fingerprint:
    """Each key names its entry as a message would."""
    entries: dict[str, object] = {"phrasemill's code": code_digest(job.stage.module)}
    entries |= {key: job.value(key) for key in job.keys}
    entries |= {f"the file of {key}": digest for key, digest in file_digests(job.settings, job.keys).items()}
    for name, call in job.stage.outside.items():
        entries[f"the files of {name}" if "." in name else name] = job.call(call)
    if job.stage.warm and start:
        # A release never changes, so its record stands for it.
        entries["the release to start from"] = [start, file_digest(start_folder(start) / RECORD)]
    return dict(to_jsonable_python(entries))


def stored_fingerprint(job: Job) -> Fingerprint:
    path = fingerprint_path(job.name)
    return json.loads(path.read_bytes()) if path.is_file() else {}


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [name for name in {**old, **new} if old.get(name) != new.get(name)]

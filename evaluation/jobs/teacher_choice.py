"""Which teacher a job meets, and whether it can be had."""

from pathlib import Path

from phrasemill.datasets.teacher_note import TeacherNote
from phrasemill.errors import PhrasemillError
from phrasemill.model.folder import read_settings
from phrasemill.teacher import find_teacher

_FOLDER_DIGEST_LENGTH = 64


def look_for(source: str) -> TeacherNote:
    try:
        return TeacherNote(source=source, identity=find_teacher(source).identity)
    except PhrasemillError as error:
        return TeacherNote(source=source, not_run=error.cause)


def teacher_of(model: Path) -> TeacherNote | None:
    """The very revision that taught a model."""
    folder = model.expanduser()
    if not (taught := read_settings(folder)["info"].get("teacher") if folder.is_dir() else None):
        return None
    if len(taught["identity"]) == _FOLDER_DIGEST_LENGTH:
        return TeacherNote(source=taught["name"], not_run="it was a folder, so give its path with --teacher")
    return look_for(f"{taught['name'].partition('@')[0]}@{taught['identity']}")

"""Which teacher a run of `domain` has. Its files stay outside the workspace."""

from pathlib import Path

from pydantic import BaseModel

from phrasemill.storage.files import write_json
from phrasemill.workspace import layout


class TeacherNote(BaseModel, frozen=True):
    version: int = 1
    source: str | None  # None trains from the corpus alone
    identity: str = ""
    not_run: str | None = None

    @property
    def pinned_source(self) -> str | None:
        """None if there is no teacher to run. A name on the hub gets the revision that was noted."""
        if not (self.source and self.identity):
            return None
        is_folder = Path(self.source).expanduser().is_dir()
        return self.source if is_folder else f"{self.source.partition('@')[0]}@{self.identity}"

    @property
    def description(self) -> dict[str, str] | None:
        """For the model, which travels, and so names no folder but the teacher's own."""
        if not self.source:
            return None
        path = Path(self.source).expanduser()
        return {"name": path.resolve().name if path.is_dir() else self.source, "identity": self.identity}


def write_teacher_note(note: TeacherNote) -> None:
    write_json(layout.TEACHER, note.model_dump())


def read_teacher_note() -> TeacherNote:
    return TeacherNote.model_validate_json(layout.TEACHER.read_bytes())

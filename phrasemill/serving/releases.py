"""What a served path names: one model or a release's, and what that release says about itself."""

import json
import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from phrasemill.errors import PhrasemillError
from phrasemill.workspace import layout

_RECORD, _DRIFT = "release.json", "drift.json"
_VERSION = 1  # of both


class Turnover(BaseModel):
    count: int
    commonest: dict[str, int] = Field(description="With their counts. Empty for what has vanished.")


class Move(BaseModel):
    term: str
    cosine: float = Field(description="Of its vectors in the two releases, once they are aligned.")
    before: list[str]
    after: list[str]


class ScoreChange(BaseModel):
    before: float | None
    after: float | None


class Changes(BaseModel):
    """A release against the one that was current when it was made."""

    release: str
    created: datetime
    previous: str | None
    start: str | None = Field(description="The release that its training went on from.")
    base: str = Field(description="The release whose space it shares.")
    words: int | None = Field(None, description="In its corpus.")
    notes: list[str] = []
    terms: dict[str, Turnover] = Field({}, description="New and vanished words and phrases.")
    moved: dict[str, list[Move]] = Field({}, description="By model: the frequent terms that moved most.")
    scores: dict[str, dict[str, ScoreChange]] = Field({}, description="By model, then by task.")


@dataclass(frozen=True)
class Target:
    """Where a path leads at one moment. A link may be switched at any time, so it is followed only once."""

    path: Path
    release: Path | None

    @classmethod
    def of(cls, given: Path) -> "Target":
        path = Path(os.path.realpath(given))
        holder = path.parent if path.name == layout.MODELS.name else path.parent.parent
        return cls(path, next((folder for folder in (path, holder) if (folder / _RECORD).exists()), None))

    @property
    def is_whole_release(self) -> bool:
        return self.release is not None and self.path in (self.release, self.release / layout.MODELS)

    def model_paths(self) -> list[Path]:
        if self.release and self.is_whole_release:
            return sorted(path for path in (self.release / layout.MODELS).glob("[!.]*") if path.is_dir())
        return [self.path]

    def identity(self) -> object:
        """A model that is overwritten in place keeps it: only a release or a switched link is a new one."""
        return self, self.release and stamp(self.release / _RECORD)

    def contents(self) -> object:
        """Changes when any of the files that are loaded does."""
        folders = [*self.model_paths(), *([self.release] if self.release else [])]
        return stamp(self.path), {path: stamp(path) for folder in folders for path in folder.glob("*")}

    def check_is_no_workspace(self) -> None:
        """Loading one would suggest its `models/`, which holds the latest candidate whatever its verdict."""
        for current in (self.path / "current", self.path / layout.RELEASES / "current"):
            if (current / _RECORD).exists():
                raise PhrasemillError(self.path, "this holds releases, and is not one", f"serve {current}")

    def read_changes(self) -> Changes | None:
        if not self.release:
            return None
        try:
            record = _read(self.release / _RECORD)
            drift = _read(self.release / _DRIFT) if (self.release / _DRIFT).exists() else {}
            for kind, terms in drift.get("terms", {}).items():
                # 0.1.0 listed these, though they may come from documents that were removed.
                if kind.startswith("vanished"):
                    terms["commonest"] = {}
            return Changes.model_validate({**drift, **record, "release": record["name"]})
        except (ValueError, KeyError, TypeError, AttributeError):
            cause = f"the release's {_RECORD} or {_DRIFT} is damaged"
            raise PhrasemillError(self.release, cause, "restore its folder, or roll back") from None


def _read(path: Path) -> dict[str, Any]:
    stored = dict(json.loads(path.read_bytes()))
    if stored["version"] > _VERSION:
        cause = f"it has format version {stored['version']}, and this phrasemill reads {_VERSION}"
        raise PhrasemillError(path, cause, "upgrade phrasemill")
    return stored


def stamp(path: Path) -> tuple[int, ...] | None:
    """Changes when a file is written, replaced or given other permissions."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns

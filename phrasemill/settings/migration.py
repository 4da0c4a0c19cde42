"""From the settings of a version 1 workspace to today's."""

from pathlib import Path
from typing import Any


def migrate(document: Any, place: Path, is_older: bool) -> list[str]:
    return []

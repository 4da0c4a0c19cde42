"""Keeps a credential that was typed into `corpus.sources` out of the files that Git and releases get."""

from pathlib import Path

from phrasemill.settings import Settings
from phrasemill.settings.keys import with_paths
from phrasemill.settings.pinning import written_value
from phrasemill.settings.yaml_text import editing, read_yaml
from phrasemill.storage import credentials
from phrasemill.storage.files import write_text
from phrasemill.workspace import layout
from phrasemill.workspace.dvc_records import DVC_LOCK

_KEY = "corpus.sources"


def without_credentials(settings: Settings, workspace: Path) -> tuple[Settings, list[str]]:
    """The settings for a new workspace, and what to tell its maker."""
    moved = _moved(settings.corpus.sources, workspace)
    return with_paths(settings, lambda key, name: moved.get(name, name)), _notices(moved)


def move_credentials() -> list[str]:
    """Out of the current workspace's files, even if other settings are wrong. Says what it moved."""
    names = [source for source in _listed(read_yaml(layout.PARAMS)) if isinstance(source, str)]
    if not (moved := _moved(names, credentials.home())):
        return []
    with editing(layout.PARAMS) as params:
        for number, source in enumerate(sources := _listed(params)):
            if isinstance(source, str) and source in moved:
                sources[number] = moved[source]
        if sources is not written_value(params, _KEY):
            params["corpus"]["sources"] = sources[0]
    # What is left are copies: in a comment, under an anchor, or from a run of an earlier release.
    for path in filter(Path.exists, [layout.PARAMS, DVC_LOCK]):
        text = saved = path.read_bytes().decode()
        for source in sorted(moved, key=len, reverse=True):
            text = text.replace(source, moved[source])
        if text != saved:
            write_text(path, text)
    return _notices(moved)


def _listed(params: object) -> list[object]:
    written = written_value(params, _KEY)
    return written if isinstance(written, list) else [written]


def _moved(sources: list[str], workspace: Path) -> dict[str, str]:
    pairs = zip(sources, credentials.set_aside(sources, workspace), strict=True)
    return {source: public for source, public in pairs if source != public}


def _notices(moved: dict[str, str]) -> list[str]:
    where = f"its value is in {credentials.FILE}, which Git ignores; a clone needs it as a variable"
    return [
        f"{layout.PARAMS}: `$NAME` now stands for a credential in {public}; {where}"
        for public in moved.values()
    ]

"""What the listed peers and yardsticks need, checked before any work."""

import re
from importlib.util import find_spec
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.storage.files import file_digest, value_digest

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def _check_installed(key: str, package: str) -> None:
    if not find_spec(package):
        remedy = f'install the `peers` extra, as in `pip install ".[peers]"`, or set {key} to []'
        raise PhrasemillError(key, f"this needs {package}, which is not installed", remedy)


def check_peers() -> None:
    _check_installed("peers", "gensim")


def check_yardsticks() -> None:
    _check_installed("yardsticks", "tokenizers")


def yardstick_fingerprint(source: str) -> str | None:
    """A digest of its files, if it comes from a folder."""
    if (folder := Path(source).expanduser()).is_dir():
        return value_digest({path.name: file_digest(path) for path in folder.iterdir() if path.is_file()})
    if not _HUB_NAME.fullmatch(source):
        cause = f"{source} is neither a folder nor a name on the Hugging Face hub"
        raise PhrasemillError(
            "minilm.source", cause, "give a folder's full path, or a name such as owner/model"
        )
    return None

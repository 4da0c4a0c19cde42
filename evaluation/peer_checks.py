"""What the listed peers and yardsticks need, checked before any work."""

import re
from importlib.util import find_spec

from phrasemill.errors import PhrasemillError
from phrasemill.teacher import folder_digest

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def check_peers() -> None:
    if not find_spec("gensim"):
        remedy = 'install the `peers` extra, as in `pip install ".[peers]"`, or set peers to []'
        raise PhrasemillError("peers", "this needs gensim, which is not installed", remedy)


def yardstick_fingerprint(source: str) -> str | None:
    """A digest of its files, if it comes from a folder."""
    if digest := folder_digest(source):
        return digest
    if not _HUB_NAME.fullmatch(source):
        cause = f"{source} is neither a folder nor a name on the Hugging Face hub"
        raise PhrasemillError(
            "minilm.source", cause, "give a folder's full path, or a name such as owner/model"
        )
    return None

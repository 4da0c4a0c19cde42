"""Files that lie among a corpus without being part of it."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

_CLUTTER = re.compile(
    r"""
      \.ds_store | __macosx | __pycache__ | node_modules | _delta_log
    | \$recycle\.bin | thumbs\.db | ehthumbs\.db | desktop\.ini | icon\r
    | _success | ~\$.* | .*~ | \#.*\# | .*:zone\.identifier | .*\.(?:dvc|md5|sha1|sha256|crc|torrent|aria2)
    | .*\.(?:part|partial|crdownload|filepart|tmp|swp|incomplete)
    | .*-multistream-index\d*\.txt.*
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)

# What data set libraries write beside the data, and what lies beside web pages.
_COMPANION = re.compile(
    r"""
      dataset_infos?\.json | dataset_dict\.json | state\.json | dataset-metadata\.json | datapackage\.json
    | croissant\.json | _(?:common_)?metadata | _(?:started|committed)_\d+
    | .*\.(?:css|js|map|png|jpe?g|gif|svg|webp|avif|ico|woff2?|ttf|eot)
    """,
    re.VERBOSE | re.DOTALL,
)


def is_clutter(name: str) -> bool:
    """Left out even when named, since a shell's `*` names such files too."""
    return _CLUTTER.fullmatch(name) is not None


def is_stray(name: str, exclude: Sequence[str]) -> bool:
    """`name` is a path inside a folder or archive. A pattern may match all of it or any one part."""
    name = name.lower().replace("\\", "/")
    parts = name.split("/")
    if _COMPANION.fullmatch(parts[-1]):
        return True
    return any(part.startswith(".") or is_clutter(part) for part in parts) or any(
        fnmatchcase(part, pattern.lower()) for pattern in exclude for part in (name, *parts)
    )


def printable(name: str) -> str:
    """File names need not be valid Unicode, but ids must."""
    return name.encode("utf-8", "replace").decode()

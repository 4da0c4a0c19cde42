"""The store that the driver and its workers share."""

import re
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.runtime import environment
from phrasemill.storage.s3 import SCHEME, S3Store
from phrasemill.storage.stores import FolderStore, Store


def shared_store() -> Store:
    """`PHRASEMILL_STORAGE`, or else the cache folder."""
    address = environment.storage()
    if not address:
        return FolderStore(str(environment.cache_folder()))
    if address.lower().startswith(SCHEME):
        return S3Store.at(address)
    if re.match(r"\w{2,}:/", address):
        remedy = "use s3://BUCKET/FOLDER, or a folder that every worker mounts"
        raise PhrasemillError("PHRASEMILL_STORAGE", f"{address} is no storage that can be used", remedy)
    return FolderStore(str(Path(address).expanduser().absolute()))

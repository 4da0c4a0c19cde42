"""How fsspec is set up for S3 and Google Cloud Storage, and what their errors mean to a user."""

import errno
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from upath import UPath

from phrasemill.errors import PhrasemillError
from phrasemill.storage.credentials import masked

# With botocore's growing pauses, these outlast a fault of about a minute.
_ATTEMPTS = 14
_FAIL_FAST_ATTEMPTS = 5
_CREDENTIALS = {"s3": "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", "gs": "GOOGLE_APPLICATION_CREDENTIALS"}
_SERVER = {"s3": "the server and AWS_ENDPOINT_URL", "gs": "the network"}

# gcsfs would report on its caller and machine, and ask a second service what kind each bucket is.
os.environ.setdefault("GCSFS_NO_TELEMETRY", "1")
os.environ.setdefault("GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT", "false")
# It would also print a traceback before it raises.
logging.getLogger("gcsfs").addHandler(logging.NullHandler())


class StorageError(PhrasemillError):
    """The storage failed, which says nothing about a file's content."""


def is_bucket_address(address: str) -> bool:
    return address.lower().startswith(("s3://", "gs://"))


def bucket_path(address: str, fail_fast: bool) -> UPath:
    """The path carries the driver's server to workers, but no credentials."""
    scheme, _, rest = address.partition("://")
    if not rest.partition("/")[0]:
        raise StorageError(address, "it names no bucket", f"write {scheme}://BUCKET/FOLDER")
    scheme = scheme.lower()
    if re.match(r"[^/]*@|[^/]*:.*@", rest):
        remedy = f"leave them out, and set {_CREDENTIALS[scheme]}"
        raise StorageError(masked(address), "a bucket's address cannot hold credentials", remedy)
    options = _s3_options(fail_fast) if scheme == "s3" else _google_options()
    # Other processes write here too, so a listing is never remembered.
    path: UPath = UPath(f"{scheme}://{rest.rstrip('/')}", use_listings_cache=False, **options)
    return path


def _s3_options(fail_fast: bool) -> dict[str, Any]:
    chosen = os.environ.get("AWS_MAX_ATTEMPTS") or str(_ATTEMPTS)
    if not chosen.isdecimal() or int(chosen) < 1:
        raise StorageError("AWS_MAX_ATTEMPTS", f"{chosen!r} is not a count", "use 1 or more, or unset it")
    attempts = min(int(chosen), _FAIL_FAST_ATTEMPTS) if fail_fast else int(chosen)
    return {
        "endpoint_url": os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or None,
        # Otherwise each read starts with a HEAD, whose answer has no body to show that a fault will pass.
        "max_concurrency": 1,
        "config_kwargs": {
            "retries": {"mode": "standard", "total_max_attempts": attempts},
            # Many S3-compatible servers refuse the newer checksums, and ours are checked end to end.
            "request_checksum_calculation": "when_required",
            "response_checksum_validation": "when_required",
        },
    }


def _google_options() -> dict[str, Any]:
    """An emulator is sent no credentials, so none are looked for, on a metadata service or elsewhere."""
    host = os.environ.get("STORAGE_EMULATOR_HOST")
    return {"endpoint_url": host if "://" in host else f"http://{host}", "token": "anon"} if host else {}


@contextmanager
def storage_errors(path: Path | UPath, needs_object: bool = True) -> Iterator[None]:
    """A bucket's many kinds of error become `FileNotFoundError` or `StorageError`.

    Google answers alike for a missing object and a missing bucket, so the caller says if it needs the object.
    """
    if isinstance(path, Path):
        yield
        return
    try:
        yield
    except (PhrasemillError, MemoryError):
        raise
    except Exception as error:
        raise _explained(error, path, needs_object) from error


def changed_while_read(path: UPath) -> StorageError:
    return StorageError(path, "it changed while it was being read", "run again")


def _explained(error: Exception, path: UPath, needs_object: bool) -> Exception:
    detail, kind = " ".join(str(error).split()) or type(error).__name__, type(error).__name__
    if isinstance(error, ImportError):
        remedy = f'install phrasemill with its `{path.protocol}` extra: `pip install ".[{path.protocol}]"`'
        return StorageError(path, "the package that reads this storage is not installed", remedy)
    if isinstance(error, FileNotFoundError) and needs_object and "bucket does not exist" not in detail:
        return FileNotFoundError(errno.ENOENT, "No such object", str(path))
    if isinstance(error, FileNotFoundError) or kind == "ParamValidationError":
        return StorageError(path, "there is no such bucket", "check the address, or make the bucket")
    if kind == "FileExpired":
        return changed_while_read(path)
    is_refusal = getattr(error, "code", None) == 401 or detail.startswith("Forbidden")
    if is_refusal or isinstance(error, PermissionError) or "Credentials" in kind:
        remedy = f"check {_CREDENTIALS[path.protocol]} on the driver and on every worker"
        return StorageError(path, f"the storage gives no access ({detail})", remedy)
    remedy = f"check {_SERVER[path.protocol]}, then run again"
    return StorageError(path, f"the storage failed ({detail})", remedy)

"""A store in an S3-compatible bucket. Credentials, region and endpoint are AWS's own variables and files."""

import errno
import os
import random
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from phrasemill.storage.stores import Item, StorageError, Store

SCHEME = "s3://"

# With growing pauses, these outlast a fault of about a minute.
_ATTEMPTS = 12
_IMPATIENT_ATTEMPTS = 5
_LONGEST_PAUSE_SECONDS = 15
_BODY_ATTEMPTS = 3
_KEYS_PER_DELETE = 1000
_BLOCK_BYTES = 32 << 20
_CONNECTING = threading.Lock()


def _named_endpoint() -> str | None:
    return os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or None


def _pause(most: int, attempts: int, response: Any, caught_exception: Any, **_: object) -> float | None:
    """Seconds until the next attempt, if any. botocore's own retries end within a second of an outage."""
    from botocore.exceptions import ConnectionError, HTTPClientError

    status = response[0].status_code if response else 0
    may_pass = (
        status >= 500 or status == 429 or isinstance(caught_exception, ConnectionError | HTTPClientError)
    )
    if may_pass and attempts < most:
        return random.uniform(0.5, 1) * min(0.1 * 2.0**attempts, _LONGEST_PAUSE_SECONDS)
    return None


@cache
def _connect(endpoint: str | None, attempts: int) -> Any:
    import boto3
    from botocore.config import Config

    config = Config(
        retries={"mode": "standard", "total_max_attempts": 1},
        connect_timeout=10,
        max_pool_connections=32,
        # Many S3-compatible servers refuse the newer checksums, and ours are checked end to end.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    client = boto3.Session().client("s3", endpoint_url=endpoint, config=config)
    client.meta.events.register("needs-retry.s3", partial(_pause, attempts))
    return client


@dataclass(frozen=True)
class S3Store(Store):
    bucket: str
    prefix: str  # empty, or ending in a slash
    endpoint: str | None  # the driver's, for workers that name none
    patient: bool = True

    @classmethod
    def at(cls, address: str) -> "S3Store":
        bucket, _, folder = address[len(SCHEME) :].partition("/")
        return cls(bucket, "", _named_endpoint()).under(folder)

    def address(self, key: str = "") -> str:
        return f"{SCHEME}{self.bucket}/{self.prefix}{key}"

    def under(self, folder: str) -> "S3Store":
        return replace(self, prefix=f"{self.prefix}{folder.rstrip('/')}/") if folder.strip("/") else self

    def impatient(self) -> "S3Store":
        return replace(self, patient=False)

    @contextmanager
    def _client(self, key: str = "") -> Iterator[Any]:
        """A client, whose many kinds of error become ours."""
        from boto3.exceptions import Boto3Error
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            attempts = int(os.environ.get("AWS_MAX_ATTEMPTS") or _ATTEMPTS)
            attempts = attempts if self.patient else min(attempts, _IMPATIENT_ATTEMPTS)
            with _CONNECTING:
                client = _connect(_named_endpoint() or self.endpoint, attempts)
        except (BotoCoreError, ValueError) as error:
            raise StorageError(self.address(key), str(error), "check the AWS_* variables") from error
        try:
            yield client
        except (Boto3Error, BotoCoreError, ClientError) as error:
            raise _explained(error, self.address(key)) from error

    def find(self, key: str) -> Item | None:
        try:
            with self._client(key) as client:
                found = client.head_object(Bucket=self.bucket, Key=self.prefix + key)
        except FileNotFoundError:
            return None
        return Item(key, found["ContentLength"], found["LastModified"].timestamp(), found["ETag"])

    def items(self, starting: str = "") -> Iterator[Item]:
        with self._client(starting) as client:
            listing = client.get_paginator("list_objects_v2")
            for page in listing.paginate(Bucket=self.bucket, Prefix=self.prefix + starting):
                for found in page.get("Contents", []):
                    # Consoles make an empty object to stand for a folder.
                    if not found["Key"].endswith("/"):
                        key = found["Key"].removeprefix(self.prefix)
                        yield Item(key, found["Size"], found["LastModified"].timestamp(), found["ETag"])

    def read(self, key: str, start: int = 0, stop: int | None = None, tag: str = "") -> bytes:
        from botocore.exceptions import BotoCoreError

        if start == stop:
            return b""
        request = {"Bucket": self.bucket, "Key": self.prefix + key} | ({"IfMatch": tag} if tag else {})
        if start or stop:
            request["Range"] = f"bytes={start}-{stop - 1 if stop else ''}"
        with self._client(key) as client:
            # The client repeats a failed request, but not an answer that breaks off.
            for _ in range(_BODY_ATTEMPTS - 1):
                body = client.get_object(**request)["Body"]
                try:
                    return bytes(body.read())
                except BotoCoreError:
                    body.close()
            return bytes(client.get_object(**request)["Body"].read())

    def download(self, key: str, target: Path) -> None:
        if not (item := self.find(key)):
            raise _missing(self.address(key))
        with target.open("wb") as sink:
            for start in range(0, item.size, _BLOCK_BYTES):
                sink.write(self.read(key, start, min(start + _BLOCK_BYTES, item.size)))

    def write(self, key: str, data: bytes) -> None:
        with self._client(key) as client:
            client.put_object(Bucket=self.bucket, Key=self.prefix + key, Body=data)

    def upload(self, source: Path, key: str) -> None:
        from boto3.s3.transfer import TransferConfig

        with self._client(key) as client, source.open("rb") as stream:
            config = TransferConfig(multipart_threshold=_BLOCK_BYTES, use_threads=False)
            client.upload_fileobj(stream, self.bucket, self.prefix + key, Config=config)

    @contextmanager
    def writing(self, key: str) -> Iterator[Path]:
        with tempfile.NamedTemporaryFile(prefix="phrasemill-") as file:
            yield Path(file.name)
            self.upload(Path(file.name), key)

    def delete(self, keys: Iterable[str]) -> None:
        waiting = ({"Key": self.prefix + key} for key in keys)
        while batch := list(islice(waiting, _KEYS_PER_DELETE)):
            with self._client() as client:
                answer = client.delete_objects(Bucket=self.bucket, Delete={"Objects": batch, "Quiet": True})
            if refused := answer.get("Errors"):
                place = self.address(refused[0]["Key"].removeprefix(self.prefix))
                cause = f"it could not be deleted ({refused[0].get('Message')})"
                raise StorageError(place, cause, "check the bucket's permissions")


def _missing(address: str) -> FileNotFoundError:
    return FileNotFoundError(errno.ENOENT, "No such object", address)


def _explained(error: Exception, address: str) -> Exception:
    from botocore.exceptions import ClientError, NoCredentialsError, ParamValidationError

    answer = error.response if isinstance(error, ClientError) else {}
    code = answer.get("Error", {}).get("Code")
    status = answer.get("ResponseMetadata", {}).get("HTTPStatusCode")
    detail = " ".join(str(error).split()).replace(" (reached max retries: 0)", "")
    if code == "NoSuchBucket" or isinstance(error, ParamValidationError):
        return StorageError(address, "there is no such bucket", "check the address, or make the bucket")
    if status == 404:
        return _missing(address)
    if status == 412:
        return StorageError(address, "it changed while it was being read", "run again")
    if status in (401, 403) or isinstance(error, NoCredentialsError):
        remedy = "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY on the driver and on every worker"
        return StorageError(address, f"the storage gives no access ({detail})", remedy)
    remedy = "check the server and AWS_ENDPOINT_URL, then run again"
    return StorageError(address, f"the storage failed ({detail})", remedy)

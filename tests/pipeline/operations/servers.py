"""Buckets on loopback: moto for S3, and an emulator for Google Cloud Storage."""

import logging
import os
import socket
import threading
import uuid
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from types import SimpleNamespace

import boto3
import pytest
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from tests.pipeline.operations.hooks.loopback import confine

# With these, no client looks for credentials on a cloud's metadata service or in the user's files.
NO_REAL_CREDENTIALS = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "NO_GCE_CHECK": "true",
    "GCSFS_NO_TELEMETRY": "1",
    "CLOUDSDK_CONFIG": os.devnull,
    "no_proxy": "127.0.0.1,localhost",
}


@contextmanager
def _variables(**own):
    with pytest.MonkeyPatch.context() as patch, NamedTemporaryFile() as empty:
        patch.setenv("AWS_CONFIG_FILE", empty.name)
        for name in (
            "AWS_PROFILE",
            "AWS_ENDPOINT_URL_S3",
            "AWS_MAX_ATTEMPTS",
            "GOOGLE_APPLICATION_CREDENTIALS",
        ):
            patch.delenv(name, raising=False)
        for name, value in (NO_REAL_CREDENTIALS | own).items():
            patch.setenv(name, value)
        yield


@contextmanager
def _only_loopback():
    """Variables are not enough: google-auth reads `NO_GCE_CHECK` as it is imported, which may be earlier."""
    with NamedTemporaryFile() as log:
        confine(Path(log.name))
        yield
        assert not log.read()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving_s3():
    """Where `fails(method, path)` holds it answers 500, or else the status and error code that it gives."""
    state, moto = SimpleNamespace(fails=None, requests=[]), DomainDispatcherApplication(create_backend_app)

    def application(request, respond):
        method, path = request["REQUEST_METHOD"], request["PATH_INFO"]
        state.requests.append((method, path))
        if state.fails and (fault := state.fails(method, path)):
            status, code = (500, "InternalError") if fault is True else fault
            body = f"<Error><Code>{code}</Code><Message>{status} {code}</Message></Error>".encode()
            request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0))
            respond(f"{status} {code}", [("Content-Length", str(len(body)))])
            return [] if method == "HEAD" else [body]
        return moto(request, respond)

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    with _variables(AWS_ENDPOINT_URL=f"http://127.0.0.1:{server.server_port}"), _only_loopback():
        state.client = boto3.Session().client("s3")
        yield state
    server.shutdown()


def s3_bucket(client):
    client.create_bucket(Bucket=(name := f"bucket-{uuid.uuid4().hex}"))

    def keys(start=""):
        return [item["Key"] for item in client.list_objects_v2(Bucket=name, Prefix=start).get("Contents", [])]

    return SimpleNamespace(
        url=f"s3://{name}",
        put=lambda key, data: client.put_object(Bucket=name, Key=key, Body=data),
        keys=keys,
    )


@contextmanager
def serving_gcs():
    from gcp_storage_emulator.server import create_server
    from google.auth.credentials import AnonymousCredentials
    from google.cloud.storage import Client

    server = create_server("127.0.0.1", port := free_port(), in_memory=True)
    with server, _variables(STORAGE_EMULATOR_HOST=f"http://127.0.0.1:{port}"), _only_loopback():
        yield Client("test", credentials=AnonymousCredentials())


def gcs_bucket(client):
    bucket = client.create_bucket(f"bucket-{uuid.uuid4().hex}")
    return SimpleNamespace(
        url=f"gs://{bucket.name}",
        put=lambda key, data: bucket.blob(key).upload_from_string(data),
        keys=lambda start="": [blob.name for blob in bucket.list_blobs(prefix=start)],
    )

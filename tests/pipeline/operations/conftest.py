import pytest

from tests.pipeline.operations.servers import gcs_bucket, s3_bucket, serving_gcs, serving_s3


@pytest.fixture(scope="module")
def s3_server():
    with serving_s3() as server:
        yield server


@pytest.fixture
def bucket(s3_server):
    yield s3_bucket(s3_server.client)
    s3_server.fails = None


@pytest.fixture(scope="module")
def gcs_client():
    with serving_gcs() as client:
        yield client


@pytest.fixture
def google_bucket(gcs_client):
    return gcs_bucket(gcs_client)

"""No test listens beyond loopback: a server is only given the rules of another address."""

import http.client
import json
from contextlib import closing

import pytest

from phrasemill import PhrasemillError
from phrasemill.serving.guard import Access
from phrasemill.serving.refusals import MOST_BYTES
from tests.serving.harness import TOKEN, serving

BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def public(site):
    with serving(site / "releases/current", access=Access("0.0.0.0", ["Vectors.test"], TOKEN)) as client:
        yield client


def status(client, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return client.post("/v1/similar", json={"text": "war"}, headers=headers).status_code


@pytest.mark.parametrize(
    "options", [{"host": "0.0.0.0"}, {"host": "::"}, {"host": "192.0.2.1"}, {"names": ["vectors.test"]}]
)
def test_a_server_that_others_could_reach_needs_a_token(options):
    with pytest.raises(PhrasemillError, match="needs a token"):
        Access(**options)
    assert TOKEN not in repr(Access(**options, token=TOKEN))


@pytest.mark.parametrize("token", ["hunter2", "a token with spaces in it", "é" * 20])
def test_a_poor_token_is_refused_and_not_shown(token):
    with pytest.raises(PhrasemillError, match="16 or more") as raised:
        Access(token=token)
    assert token not in str(raised.value)


@pytest.mark.parametrize("host", ["", "0", "vectors.test"])
def test_what_only_the_system_would_take_for_an_address_is_refused(host):
    with pytest.raises(PhrasemillError, match="not an IP address"):
        Access(host)


def test_only_loopback_names_reach_a_loopback_server(client):
    for host in ("localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000"):
        assert status(client, Host=host) == 200
    for host in (
        "other.test",
        "localhost.other.test",
        "127.0.0.1.other.test:80",
        "a@localhost",
        "192.0.2.1",
        "",
    ):
        assert status(client, Host=host) == 400
        assert client.get("/", headers={"Host": host}).status_code == 400


def test_another_server_is_known_by_its_addresses_and_given_names(public):
    hosts = ("192.0.2.1:8000", "vectors.test:443", "other.test")
    assert [status(public, Host=host, **BEARER) for host in hosts] == [200, 200, 400]


def test_only_the_token_opens_the_api(public):
    assert status(public, Authorization=f"bearer  {TOKEN}") == 200
    for wrong in (
        "",
        "Bearer",
        f"Bearer {TOKEN[:-1]}",
        f"Bearer {TOKEN}x",
        TOKEN,
        f"Basic {TOKEN}",
        "Bearer é",
    ):
        assert status(public, Authorization=wrong) == 401
    for path in public.get("/openapi.json").json()["paths"].keys() - {"/health"}:
        assert (
            public.get(f"{path}?token={TOKEN}").status_code == public.post(path, json={}).status_code == 401
        )
    assert [public.get(path).status_code for path in ("/", "/docs", "/page/main.js")] == [200] * 3


def test_a_probe_without_the_token_learns_only_the_status(public):
    assert public.health() == {"status": "ok"}
    assert public.get("/health", headers=BEARER).json()["release"] == "v2"
    assert public.get("/health", headers={"Authorization": "Bearer wrong"}).status_code == 401


def test_another_sites_requests_are_refused(client):
    assert status(client, Origin=client.address) == status(client, Sec_Fetch_Site="same-origin") == 200
    for origin in ("http://other.test", "null", "http://127.0.0.1:1"):
        assert status(client, Origin=origin) == 403
    assert status(client, Sec_Fetch_Site="cross-site") == status(client, Sec_Fetch_Site="same-site") == 403
    assert status(client, Content_Type="text/plain") == 415


@pytest.mark.parametrize("is_chunked", [False, True])
def test_an_oversized_body_is_refused_before_it_ends(client, is_chunked):
    size = {"Transfer-Encoding": "chunked"} if is_chunked else {"Content-Length": str(1 << 40)}
    with closing(
        http.client.HTTPConnection(client.address.removeprefix("http://"), timeout=60)
    ) as connection:
        connection.request("POST", "/v1/embeddings", headers={"Content-Type": "application/json", **size})
        if is_chunked:
            connection.send(b"%x\r\n%b\r\n" % (MOST_BYTES + 1, b" " * (MOST_BYTES + 1)))
        response = connection.getresponse()
        assert (response.status, json.load(response)["error"]["code"]) == (413, "too_large")


@pytest.mark.parametrize(
    ("size", "wanted"), [(MOST_BYTES, 200), (MOST_BYTES + 1, 413), (8 * MOST_BYTES, 413)]
)
def test_a_client_that_sends_it_all_first_gets_its_answer(client, size, wanted):
    body = b'{"input": "war"}'.rjust(size)
    for data in (body, iter([body[:1000], body[1000:]])):
        response = client.post("/v1/embeddings", data=data, headers={"Content-Type": "application/json"})
        assert response.status_code == wanted

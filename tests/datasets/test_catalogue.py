import hashlib
import re
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from phrasemill.datasets import catalogue
from phrasemill.errors import PhrasemillError
from phrasemill.records.tasks import TASKS
from phrasemill.storage.downloads import UnreachableError

CONTENT = b"cup\tmug\t3.5\n"


def entry(**fields):
    return catalogue.Entry(
        name="sets/a.txt", sha256=hashlib.sha256(CONTENT).hexdigest(), licence="test", **fields
    )


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A server on loopback. Gives the file behind an address, and that address."""
    monkeypatch.delenv("PHRASEMILL_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield tmp_path / "served.txt", f"http://127.0.0.1:{server.server_port}/served.txt"
        server.shutdown()


@pytest.fixture
def index(tmp_path, monkeypatch):
    """Leaves pip one wheel to find, in a local folder."""
    with zipfile.ZipFile(tmp_path / "carrier-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("carrier/a.txt", CONTENT + b"\n")
        wheel.writestr(
            "carrier-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: carrier\nVersion: 1.0\n"
        )
        wheel.writestr("carrier-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))


def test_every_entry_is_pinned_and_licensed():
    for name, listed in catalogue.entries().items():
        assert re.fullmatch("[0-9a-f]{64}", listed.sha256), name
        assert listed.licence, name
        assert not listed.wheel or "==" in listed.wheel, name


def test_every_benchmark_has_an_address_and_the_main_ones_a_wheel():
    in_no_wheel = {"esslli", "bird", "turney", "semeval", "ppdb", "sick", "onwn1", "onwn2", "sst"}
    for source in (task.source for task in TASKS.values()):
        for listed in map(catalogue.entries().get, source.files):
            assert re.search("/[0-9a-f]{40}/", listed.url), "the address names a commit"
            assert listed.credit
            assert listed.wheel or source.name.removesuffix("-dev") in in_no_wheel


def test_the_mirror_comes_first_and_is_checked(tmp_path, monkeypatch, site):
    served, address = site
    served.write_bytes(CONTENT)
    copy = tmp_path / "sets/a.txt"
    copy.parent.mkdir()
    copy.write_bytes(CONTENT)
    monkeypatch.setenv("PHRASEMILL_DATA", str(tmp_path))
    assert catalogue.fetch(entry(url=address)) == copy
    copy.write_bytes(b"edited")
    with pytest.raises(PhrasemillError, match="wrong checksum"):
        catalogue.fetch(entry(url=address))


def test_a_download_is_tried_again_after_a_failure_and_then_kept(site):
    served, address = site
    with pytest.raises(UnreachableError, match="404"):
        catalogue.fetch(entry(url=address))
    served.write_bytes(CONTENT)
    assert catalogue.fetch(entry(url=address)).read_bytes() == CONTENT
    served.unlink()
    assert catalogue.fetch(entry(url=address)).read_bytes() == CONTENT


def test_a_served_error_page_is_an_error_and_is_not_kept(site):
    served, address = site
    served.write_text("<html>Sign in to continue</html>")
    with pytest.raises(PhrasemillError, match="wrong checksum") as caught:
        catalogue.fetch(entry(url=address))
    assert not isinstance(caught.value, UnreachableError)
    served.write_bytes(CONTENT)
    assert catalogue.fetch(entry(url=address)).read_bytes() == CONTENT


def test_offline_rules_out_the_address(site, monkeypatch):
    served, address = site
    served.write_bytes(CONTENT)
    monkeypatch.setenv("PHRASEMILL_OFFLINE", "1")
    with pytest.raises(UnreachableError, match="PHRASEMILL_OFFLINE"):
        catalogue.fetch(entry(url=address))


def test_a_wheel_stands_in_for_a_dead_address_and_is_checked(site, index):
    location = {"url": site[1], "wheel": "carrier==1.0", "member": "carrier/a.txt"}
    with pytest.raises(PhrasemillError, match=r"carrier/a\.txt in carrier==1\.0: wrong checksum"):
        catalogue.fetch(entry(**location))
    pinned = entry(**location, member_sha256=hashlib.sha256(CONTENT + b"\n").hexdigest())
    assert catalogue.fetch(pinned).read_bytes() == CONTENT + b"\n"


def test_a_wheel_that_the_index_lacks_is_unreachable(index):
    with pytest.raises(UnreachableError, match="pip download failed"):
        catalogue.fetch(entry(wheel="carrier==2.0", member="carrier/a.txt"))

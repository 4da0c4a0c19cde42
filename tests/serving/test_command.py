import os
import signal
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from phrasemill import PhrasemillError
from phrasemill.cli.serve import app
from phrasemill.serving import app as serving_app
from phrasemill.serving.guard import TOKEN_VARIABLE, Access
from tests.serving.harness import TOKEN, Client

_TRAINING_STACK = ["apache_beam", "dvc", "fsspec", "numba", "pyarrow", "scipy", "stanza", "torch", "yaml"]


@pytest.fixture(autouse=True)
def _in_the_site(site, monkeypatch):
    monkeypatch.chdir(site)
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)


def refusal(*arguments):
    with pytest.raises(PhrasemillError) as raised:
        CliRunner().invoke(app, ["--port", "0", *arguments], catch_exceptions=False)
    return str(raised.value)


def test_it_serves_without_the_training_stack_logs_no_request_and_stops_cleanly(site):
    (site / "terms.csv").write_text("code,title\nE1,Energy\nH1,Health care\n")
    script = f"import sys; sys.modules |= dict.fromkeys({_TRAINING_STACK})\n"
    # A shell's background job inherits an ignored SIGINT, which a terminal's does not.
    script += "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    script += "from phrasemill.cli.main import main; main()"
    arguments = "serve releases/current --index index --port 0 --dictionary terms.csv"
    arguments += " --candidate-column title --id-column code"
    command, variables = (
        [sys.executable, "-c", script, *arguments.split()],
        os.environ | {TOKEN_VARIABLE: TOKEN},
    )
    with subprocess.Popen(
        command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            assert "terms.csv" in server.stdout.readline()
            said, _, address = server.stdout.readline().strip().partition(" at ")
            assert (said, address[:17]) == ("serving tree-fct, skipgram of release v2", "http://127.0.0.1:")
            with Client(address, None) as client:
                assert client.get(f"/v1/models?token={TOKEN}").status_code == 401
                client.headers["Authorization"] = f"Bearer {TOKEN}"
                assert client.ask("match", terms=["oil"])["results"][0]["matches"][0]["id"] == "E1"
                assert client.ask("search", query="war")["hits"][0]["id"] == "wars"
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.stdout.read(), server.wait()) == ("", 130)


def test_another_address_is_refused_before_anything_listens(monkeypatch):
    monkeypatch.setattr(serving_app, "listen", lambda *_: pytest.fail("it must not listen"))
    assert TOKEN_VARIABLE in refusal("releases/current", "--host", "0.0.0.0")


def test_a_busy_port_is_named():
    with serving_app.listen(Access(), 0) as taken:
        port = taken.getsockname()[1]
        assert refusal("releases/current", "--port", str(port)).startswith(
            f"127.0.0.1 port {port}: address already in use; choose another --port"
        )


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, serving_app.__name__)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "`serve` extra" in refusal("releases/current")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("nothing", "no such model"),
        ("releases", "releases/current"),
        (".", "releases/current"),
        ("index", "not a model"),
        ("releases/current --index nothing", "no such index"),
        ("releases/current/models/skipgram --index index", "another space"),
        ("releases/current --id-column id", "name the dictionary"),
    ],
)
def test_what_cannot_be_served_is_a_short_error(arguments, said):
    assert said in refusal(*arguments.split())

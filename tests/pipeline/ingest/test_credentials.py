import base64
import os
import stat
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from phrasemill.cli.main import app, main
from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.sources import list_corpus
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.settings.file import load_settings
from phrasemill.storage import credentials
from phrasemill.workspace.upgrade import upgrade

TOKEN, PASSWORD = "SECRET", "p@ss/w0rd"
BASIC = "Basic " + base64.b64encode(f"ann:{PASSWORD}".encode()).decode()


@pytest.fixture
def sources(server, tmp_path, monkeypatch):
    """One file behind a token, and one behind a password."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    server.files = {f"/a.txt?page=2&token={TOKEN}": b"Rain fell.", "/b.txt": b"Snow fell."}
    server.refuses = lambda got: (
        401 if got.path == "/b.txt" and got.headers["Authorization"] != BASIC else None
    )
    return [
        f"{server.url}/a.txt?page=2&token={TOKEN}",
        server.url.replace("//", f"//ann:{PASSWORD}@") + "/b.txt",
    ]


def texts(sources):
    files = list_corpus(CorpusSettings(sources=sources), refresh=True).files
    return {file.name: file.path.read_text() for file in files}


def has_secret(data):
    return any(secret.encode() in data for secret in (f"={TOKEN}", "w0rd"))


def leaks():
    """The files that hold a secret, and whether any object in Git does."""
    files = [path for path in Path().rglob("*") if path.is_file() and path != credentials.FILE]
    history = subprocess.check_output(["git", "log", "--all", "--patch"])
    return [str(path) for path in files if has_secret(path.read_bytes())] + ["a commit"] * has_secret(history)


def init(*options):
    done = CliRunner().invoke(app, ["init", ".", *options], catch_exceptions=False)
    assert not has_secret(done.output.encode())


def type_by_hand(sources):
    params = Path("params.yaml")
    params.write_text(params.read_text().replace("['catalogue:quick-start']", str(sources), 1))
    assert load_settings(params).corpus.sources == sources


BOTH = {"a.txt": "Rain fell.", "b.txt": "Snow fell."}


def test_credentials_come_from_the_address_the_environment_or_netrc(sources, server, monkeypatch):
    assert texts(sources) == BOTH
    named = [f"{server.url}/a.txt?page=2&token=$MILL_TOKEN", sources[1].replace(PASSWORD, "$MILL_PASSWORD")]
    with pytest.raises(PhrasemillError, match="the variable MILL_TOKEN is not set"):
        texts(named)
    monkeypatch.setenv("MILL_TOKEN", TOKEN)
    monkeypatch.setenv("MILL_PASSWORD", PASSWORD)
    assert texts(named) == BOTH
    with pytest.raises(PhrasemillError, match=r"401.*\.netrc"):
        texts([f"{server.url}/b.txt"])
    Path("netrc").write_text(f"machine 127.0.0.1 login ann password {PASSWORD}\n")
    assert texts([sources[0], f"{server.url}/b.txt"]) == BOTH


@pytest.mark.parametrize("how", ["--corpus", "--set"])
def test_init_commits_no_credential(sources, how):
    init(
        *(
            [f"--corpus= HTTP{source[4:]} " for source in sources]
            if how == "--corpus"
            else [f"--set=corpus.sources={sources}"]
        )
    )
    assert not leaks()
    assert stat.S_IMODE(credentials.FILE.stat().st_mode) == 0o600
    assert not subprocess.check_output(["git", "status", "--porcelain"])
    assert texts(load_settings(Path("params.yaml")).corpus.sources) == BOTH


def test_run_and_retrain_take_credentials_out_of_what_was_typed_or_locked_earlier(sources):
    init()
    type_by_hand(sources)
    with Path("params.yaml").open("a") as params:
        print(f"# before: {sources[0]}", file=params)
    Path("dvc.lock").write_text(f"sources:\n- {sources[0]}\n- {sources[1]}\n")
    notices = upgrade()
    assert (len(notices), has_secret(str(notices).encode()), leaks(), upgrade()) == (2, False, [], [])
    assert "# before: http" in Path("params.yaml").read_text()
    assert texts(load_settings(Path("params.yaml")).corpus.sources) == BOTH


def test_plain_dvc_locks_and_commits_no_credential(sources):
    init("--set=parser.models=fast")
    type_by_hand(sources)
    for name, value in {"user.name": "test", "user.email": "none"}.items():
        subprocess.run(["git", "config", name, value], check=True)
    done = subprocess.run(["dvc", "exp", "run", "ingest"], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    assert "token=$PHRASEMILL_SECRET_1" in Path("dvc.lock").read_text()
    assert (has_secret(done.stdout + done.stderr), leaks()) == (False, [])


def test_no_error_shows_a_credential(sources, server):
    def message(source):
        with pytest.raises(PhrasemillError) as caught:
            texts([source])
        return str(caught.value)

    messages = [message(source.replace(".txt", ".gone")) for source in sources]
    messages += [message(sources[1].replace("http", scheme)) for scheme in ("ftp", "s3")]
    server.shutdown()
    server.server_close()
    messages += map(message, sources)
    assert not has_secret(str(messages).encode()), messages


def test_a_mistyped_option_is_quoted_without_its_credential(sources, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["phrasemill", "init", ".", f"--set=corpus.format={sources[0]}"])
    with pytest.raises(SystemExit, match=r"page=2&token=\*\*\*"):
        main()


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("https://h/a?format=csv&day=2026-01-05&q=heat+pump&$top=5&keyword=oil#top", None),
        ("https://h:8080/@ann/a.txt", None),
        ("s3://bucket/week-?/a9B8c7D6.txt", None),
        (
            "https://h/a?api_key=plain&X-Amz-Signature=0a1b&n=3",
            "https://h/a?api_key=***&X-Amz-Signature=***&n=3",
        ),
        ("https://h/a?x=9fK2mQ7zT1", "https://h/a?x=***"),
        ("https://h/a?9fK2mQ7zT1", "https://h/a?***"),
        ("HTTPS://ghp_abc@h/a", "HTTPS://***@h/a"),
        ("https://ann@example.org:p#w@h/a", "https://***@h/a"),
    ],
)
def test_what_counts_as_a_credential(typed, shown):
    assert credentials.masked(typed) == (shown or typed)


@given(st.text(st.characters(codec="utf-8"), min_size=1), st.text(st.characters(codec="utf-8"), min_size=1))
def test_an_address_comes_back_from_its_stand_in(tmp_path_factory, password, token):
    typed = f"https://ann:{quote(password, '')}@h/a?token={quote(token, '')}"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("workspace"))
        (public,) = credentials.set_aside([typed], Path())
        assert public == "https://$PHRASEMILL_SECRET_1@h/a?token=$PHRASEMILL_SECRET_2"
        back = urlsplit(credentials.revealed(public))
    assert (unquote(back.password), unquote(back.query)) == (password, f"token={token}")

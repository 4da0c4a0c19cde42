import subprocess
from pathlib import Path

from phrasemill.settings.file import load_settings
from phrasemill.settings.profiles import profile_settings
from phrasemill.workspace.creating import create_workspace


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=test", "-c", "user.email=none", *arguments], check=True)


def test_a_workspace_made_in_a_repository_is_in_its_clones(tmp_path, monkeypatch, dvc):
    git("init", "--quiet", project := tmp_path / "project")
    create_workspace(project / "ml/vectors", profile_settings("quick-start", [], []))
    git("-C", project, "add", ".")
    git("-C", project, "commit", "--quiet", "--message=Add vectors")
    git("clone", "--quiet", project, tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone/ml/vectors")
    assert "train@cphrase" in dvc("stage", "list", "--name-only")[1]


def test_a_gitignore_in_another_encoding_is_only_added_to(tmp_path):
    (tmp_path / ".gitignore").write_bytes(b"caf\xe9")
    create_workspace(tmp_path, profile_settings("quick-start", [], []))
    assert (tmp_path / ".gitignore").read_bytes() == b"caf\xe9\n/data/\n/models/\n/results/\n"


def test_paths_are_rewritten_to_start_in_the_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("fast", "new", "bert"):
        Path(name).mkdir()
    Path("new/a.csv").touch()
    changes = [
        "parser.models=fast",
        "minilm.source=bert",
        "gate.pairs=new/a.csv",
        "supervised.pairs={a: new/a.csv}",
    ]
    create_workspace(tmp_path / "new", profile_settings("quick-start", [], changes))
    settings = load_settings(Path("new/params.yaml"))
    assert (settings.parser.models, settings.minilm.source) == ("fast", str(tmp_path / "bert"))
    assert (settings.gate.pairs, settings.supervised.pairs) == (["a.csv"], {"a": "a.csv"})

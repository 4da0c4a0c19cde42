"""What a stage loads before it starts to work."""

import os
import subprocess
import sys

import pytest

import phrasemill
from phrasemill.runtime.loading import hidden_modules

STAGE = """
import atexit, sys
atexit.register(lambda: print(*(name for name, module in sys.modules.items() if module)))
from phrasemill.cli.main import main
main()
"""


def test_a_local_beam_stage_loads_no_cloud_client_and_no_other_command(tmp_path):
    (tmp_path / "a.txt").write_text("Rain fell.")
    (tmp_path / "params.yaml").write_text("corpus: {sources: [a.txt]}")
    command = [sys.executable, "-c", STAGE, "stage", "ingest"]
    loaded = set(subprocess.check_output(command, cwd=tmp_path, env=os.environ, text=True).split())
    assert "apache_beam" in loaded
    assert not loaded & {"boto3", "google.cloud.storage", "pymongo", "torch", "phrasemill.cli.query"}


def test_a_hidden_module_can_be_imported_afterwards(tmp_path, monkeypatch):
    (tmp_path / "seldom_used.py").write_text("VALUE = 1")
    monkeypatch.syspath_prepend(tmp_path)
    with hidden_modules(["seldom_used", "json"]):
        assert __import__("json").loads("1") == 1
        with pytest.raises(ModuleNotFoundError):
            __import__("seldom_used")
    assert __import__("seldom_used").VALUE == 1


def test_every_public_name_can_be_imported():
    assert [getattr(phrasemill, name).__name__ for name in phrasemill.__all__] == phrasemill.__all__
    assert set(phrasemill.__all__) <= set(dir(phrasemill))
    assert not hasattr(phrasemill, "lode")

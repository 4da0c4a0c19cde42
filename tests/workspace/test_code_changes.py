"""No cache outlives the code that filled it. Each test edits a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import phrasemill
from phrasemill.parsing import identity
from phrasemill.parsing.install import BUNDLED
from phrasemill.settings.parsing import ParserSettings

IDENTITY = """
from phrasemill.parsing.identity import *
from phrasemill.parsing.install import BUNDLED
result = parser_identity(BUNDLED, "", ParserSettings())
"""
HEADS = """
import pyarrow as pa
from phrasemill.pipeline.parse_cache import *
from phrasemill.storage.locations import shared_storage
from phrasemill.text.brackets import read_trees
cache = ParseCache(shared_storage())
if not (entry := cache.get("ab")):
    (tree,) = read_trees(["(PP (IN of) (NP (DT the) (NN mill)))"])
    cache.put("ab", entry := Entry(pa.Table.from_pylist([tree._asdict()], SCHEMA), {}, {}))
    print("parsed")
result = [node["head"] for node in entry.sentences["constituents"][0].as_py()]
"""


class Copy:
    def __init__(self, folder):
        self.root = folder
        self.package = shutil.copytree(
            Path(phrasemill.__file__).parent,
            folder / "phrasemill",
            ignore=shutil.ignore_patterns("__pycache__"),
        )

    def edit(self, name, old, new):
        text = (self.package / name).read_text()
        assert old in text
        (self.package / name).write_text(text.replace(old, new, 1))

    def run(self, script):
        """What the script printed, and its `result`."""
        command = [sys.executable, "-c", f"{script}\nimport json; print(json.dumps(result))"]
        variables = os.environ | {"PYTHONPATH": str(self.root), "PYTHONDONTWRITEBYTECODE": "1"}
        *printed, result = subprocess.check_output(
            command, cwd=self.root, env=variables, text=True
        ).splitlines()
        return printed, json.loads(result)


@pytest.fixture
def copy(tmp_path):
    return Copy(tmp_path)


def test_the_parse_key_follows_the_parsing_code_but_not_its_comments_or_the_head_rules(copy):
    before = copy.run(IDENTITY)
    copy.edit("text/tokenizer.py", '"""', '# A remark.\n"""Another ')
    copy.edit("text/heads.py", "_LEFT, _RIGHT = False, True", "_LEFT, _RIGHT = True, False")
    assert copy.run(IDENTITY) == before
    keys = [before]
    for change in (
        ("parsing/spans/network.py", "- 0.5", "- 0.4"),
        ("pipeline/process_parser.py", "in range(size)]", "in range(1, size + 1)]"),
        ("pipeline/crashes.py", '["" if place', '["." if place'),
    ):
        copy.edit(*change)
        keys.append(copy.run(IDENTITY))
        assert keys[-1] not in keys[:-1]


def test_the_parse_key_holds_the_precision_that_is_used(monkeypatch):
    def key(is_offered, **settings):
        monkeypatch.setattr(identity, "offers_int8", lambda device: is_offered and device == "cpu")
        return identity.parser_identity(BUNDLED, "", ParserSettings(**settings))

    assert key(False) == key(False, int8=False) == key(True, int8=False) == key(True, device="cuda")
    assert key(True) != key(False)


def test_a_new_head_rule_gives_new_heads_from_the_cache(copy):
    assert copy.run(HEADS) == (["parsed"], [0, 2])
    copy.edit("text/heads.py", '"PP": _in_turn(_RIGHT, "IN', '"PP": _in_turn(_RIGHT, "NP IN')
    assert copy.run(HEADS) == ([], [2, 2])


def test_a_kernel_is_compiled_again_when_one_that_it_calls_in_another_file_changes(copy):
    heading = "from phrasemill.runtime.compiled import compiled\n"
    (copy.package / "inner.py").write_text(f"{heading}@compiled\ndef inner():\n    return 1\n")
    outer = f"{heading}from phrasemill.inner import inner\n@compiled\ndef outer():\n    return inner()\n"
    (copy.package / "outer.py").write_text(outer)
    script = "from phrasemill.outer import outer\nresult = [outer(), len(outer.stats.cache_hits)]"
    assert [copy.run(script)[1] for _ in range(2)] == [[1, 0], [1, 1]]
    copy.edit("inner.py", "return 1", "return 2")
    assert copy.run(script)[1] == [2, 0]


def test_a_kept_digest_that_is_damaged_or_cannot_be_written_changes_nothing(copy):
    script = "from phrasemill.runtime.code import *\nresult = code_digest('phrasemill.text.trees')"
    first, folder = copy.run(script), copy.package / "text/__pycache__"
    (folder / "trees.digest").write_text('{"')
    assert copy.run(script) == first
    shutil.rmtree(folder)
    folder.touch()
    assert copy.run(script) == first

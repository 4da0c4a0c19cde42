import errno
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file
from typer.testing import CliRunner

from phrasemill import PhrasemillError, open_index
from phrasemill.cli.main import app
from phrasemill.search import ranking, store
from phrasemill.search.indexing import update_index
from tests.model.toy import save_toy, save_words

TEXTS = [
    "The rebellion and the battle.",
    "A hospital of doctors.",
    "The cost of petroleum.",
    "A blue truck, the XK9000.",
    "Zzyzx qwerty",
]
INDEX, MODEL = Path("index"), Path("model")
FILE = INDEX / store.INDEX_FILE


@pytest.fixture(autouse=True)
def _with_a_model(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    save_toy(MODEL)


def index(texts=TEXTS, folder=INDEX, model=MODEL, **options):
    return update_index(folder, model, [(f"d{row}", text) for row, text in enumerate(texts)], **options)


def best(query, folder=INDEX, **options):
    return [hit.id for hit in open_index(folder, **options).search(query, 1)]


def command(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def write_records(path, records):
    Path(path).write_text("".join(json.dumps({"id": key, "text": text}) + "\n" for key, text in records))


@pytest.mark.parametrize("kind", ["additive", "fct", "tree-fct"])
def test_documents_are_found_by_meaning_and_by_words_that_the_model_lacks(kind):
    assert index(model=save_toy(Path(kind), kind)).without_vector == 1
    assert [best(query) for query in ("war", "medical care", "xk9000")] == [["d0"], ["d1"], ["d3"]]
    opened = open_index("index")
    assert [hit.text for hit in opened.search("zzyzx")] == [TEXTS[4]]
    hits = opened.search("oil prices", count=100)
    assert (hits[0].id, len(hits), hits[0].bm25) == ("d2", 4, 0)
    assert hits[0].cosine == pytest.approx(opened.model.similarity("oil prices", TEXTS[2]), abs=1e-5)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert [opened.search(query) for query in ("", " ", "...", "the unheardof")] == [[]] * 4


def test_a_vector_file_is_a_model():
    Path("vectors.txt").write_text("3 2\nwar 1 0\nbattle 1 0.1\nhospital 0 1\n")
    index(model=Path("vectors.txt"))
    assert best("war") == ["d0"]


def test_wrong_arguments_are_named():
    index()
    with pytest.raises(TypeError, match="one query"):
        open_index(INDEX).search(["war"])
    with pytest.raises(ValueError, match="at least 1"):
        open_index(INDEX).search("war", 0)


WORDS = st.sampled_from(["war", "oil", "the", "Cars", ",", "é", "\n", "\0", "😀"])
CORPORA = st.lists(st.lists(WORDS, max_size=4).map(" ".join), min_size=1, max_size=6)


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=[*HealthCheck])
@given(CORPORA, CORPORA)
def test_an_update_equals_a_clean_build(before, after):
    index(before, rebuild=True)
    summary = index(after)
    index(after, Path("clean"), rebuild=True)
    assert FILE.read_bytes() == Path("clean", store.INDEX_FILE).read_bytes()
    assert summary.encoded == sum(text not in before for text in after)
    assert [*store.read_index(INDEX).texts] == after
    assert all(np.isfinite(hit.score) for hit in open_index(INDEX).search("war é"))


def test_only_changed_documents_are_encoded_and_removed_text_is_gone(monkeypatch):
    index()
    written, encoded, encode = FILE.stat().st_ino, [], ranking.document_vectors
    monkeypatch.setattr(
        ranking, "document_vectors", lambda m, texts: encoded.extend(texts) or encode(m, texts)
    )
    index()
    assert FILE.stat().st_ino == written
    assert index(["Ice cream.", *TEXTS[:4]])[:3] == (5, 1, 1)
    assert encoded == ["Ice cream."]
    assert b"zzyzx" not in FILE.read_bytes().lower()


def test_an_open_index_outlives_its_files():
    index()
    opened = open_index(INDEX)
    hits = opened.search("war")
    index(["A war of cars."])
    assert [hit.text for hit in open_index(INDEX).search("war")] == ["A war of cars."]
    assert opened.search("war") == hits
    opened = open_index(INDEX)
    FILE.write_bytes(b"")
    shutil.rmtree(MODEL)
    assert len(opened.search("war")) == 1


def test_a_failed_write_leaves_the_earlier_index(monkeypatch):
    def fill_the_disk(_, path, metadata):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "full")

    index()
    monkeypatch.setattr(store, "save_file", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        index(["oil"])
    with pytest.raises(PhrasemillError, match="no documents"):
        index([])
    assert [*INDEX.iterdir()] == [FILE]
    assert best("medical") == ["d1"]


def test_what_a_killed_first_build_left_is_cleared():
    INDEX.mkdir()
    for name in (f".{store.INDEX_FILE}.0123.partial", ".tmpAb12Cd"):
        (INDEX / name).write_text("half")
        os.utime(INDEX / name, (0, 0))
    index()
    assert [*INDEX.iterdir()] == [FILE]


@pytest.mark.parametrize("output", ["model", "notes", "notes/mine.txt", "corpus/index", "corpus/a.txt", "."])
def test_nothing_but_an_index_is_overwritten(output):
    for path in map(Path, ("notes/mine.txt", "corpus/a.txt")):
        path.parent.mkdir()
        path.write_text("The war is not well known.")
    before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    with pytest.raises(PhrasemillError, match=r"is not an index|inside the corpus"):
        command("index", MODEL, "corpus", "-o", output, "--rebuild")
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b.replace(b"truck", b"trick")])
def test_damage_is_reported_and_a_rebuild_mends_it(damage):
    index()
    FILE.write_bytes(damage(FILE.read_bytes()))
    for use in (index, lambda: open_index(INDEX)):
        with pytest.raises(PhrasemillError, match=r"damaged.*--rebuild"):
            use()
    index(rebuild=True)
    assert best("war") == ["d0"]


def test_a_newer_format_and_a_wrong_path_are_named():
    index()
    save_file(load_file(FILE), FILE, metadata={"version": "2"})
    for path, message in [
        (INDEX, "upgrade"),
        (MODEL, "not an index"),
        ("no", "no such"),
        (FILE, "the folder"),
    ]:
        with pytest.raises(PhrasemillError, match=message):
            open_index(path)


def test_a_model_from_another_space_is_refused():
    index(model=save_words(MODEL, ["war", "battle"], [[1, 0], [1, 0.1]]))
    save_words(MODEL, ["war", "battle"], [[0, 1], [0.1, 1]])
    for use in (index, lambda: open_index(INDEX)):
        with pytest.raises(PhrasemillError, match="another space"):
            use()
    assert index(rebuild=True).encoded == len(TEXTS)
    assert best("war") == ["d0"]


def test_the_model_is_found_after_a_move(tmp_path, monkeypatch):
    index()
    assert best("war", shutil.copytree(INDEX, tmp_path / "alone")) == ["d0"]
    monkeypatch.chdir(tmp_path)
    Path("here").rename("there")
    assert best("war", "there/index") == ["d0"]
    with pytest.raises(PhrasemillError, match=r"no longer at .*--model"):
        open_index("alone")
    assert "\td0\t" in command("search", "alone", "war", "--model", "there/model").stdout


def test_hits_have_the_ids_and_the_masked_text_that_read_prints():
    write_records("a.jsonl", [(1, "Mail jo@example.org on the war."), (1, "The oil."), (2, "The oil.")])
    Path("b.mrg").write_text("(ROOT (NP (JJ red) (NN car)))\n")
    printed = command("read", "a.jsonl", "b.mrg")
    assert printed.stderr in command("index", MODEL, "a.jsonl", "b.mrg", "-o", INDEX).stderr
    hits = json.loads(command("search", INDEX, "civil", "war", "--json").stdout)["hits"]
    documents = [*map(json.loads, printed.stdout.splitlines())]
    assert len(hits) == 3
    assert {hit["id"]: hit["text"] for hit in hits} == {row["id"]: row["text"] for row in documents}
    assert hits[0]["text"] == "Mail *** on the war."
    assert b"example" not in FILE.read_bytes()


def test_a_corpus_with_too_many_broken_records_changes_nothing():
    index()
    Path("a.jsonl").write_text(
        '{"text": "The war."}\n' * 3 + '{"text": "cut\n' * 2 + '{"text": "The oil."}\n'
    )
    with pytest.raises(PhrasemillError, match="broken"):
        command("index", MODEL, "a.jsonl", "-o", INDEX)
    assert len(open_index(INDEX)) == len(TEXTS)


def test_text_stays_text_on_a_terminal():
    text = "war\tand\n\x1b[2J [b]{0}%s \u202e é"
    update_index(INDEX, MODEL, [("a\tb\n", text)])
    assert command("search", INDEX, "war").stdout == "0.000\ta\\tb\\n\twar and \\x1b[2J [b]{0}%s \\u202e é\n"
    assert json.loads(command("search", INDEX, "war", "--json").stdout)["hits"][0]["text"] == text


def test_the_pages_example_needs_no_training_stack():
    index(folder=Path("articles.index"))
    page = (Path(__file__).parents[2] / "docs/search.md").read_text(encoding="utf-8")
    heavy = ["apache_beam", "dvc", "numba", "pyarrow", "scipy", "stanza", "torch", "tqdm"]
    code = f"import sys; sys.modules.update(dict.fromkeys({heavy}))\n"
    code += re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0]
    code += "from phrasemill.cli.main import main; main()"
    arguments = [sys.executable, "-c", code, "search", "articles.index", "war"]
    variables = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    done = subprocess.run(arguments, env=variables, capture_output=True, text=True, check=False)
    assert done.stdout.startswith("d2 "), done.stderr
    assert "\td0\t" in done.stdout, done.stderr

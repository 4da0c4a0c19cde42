import json
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from gensim.models import KeyedVectors
from typer.testing import CliRunner

import phrasemill
from phrasemill import PhrasemillError
from phrasemill.cli import query, query_files
from tests.model.toy import DIMENSION, PHRASES, save_toy, save_words


@pytest.fixture(autouse=True)
def _models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_toy(Path("sum"))
    save_toy(Path("fct"), "fct")


def run(*arguments, stdin=None, status=0):
    result = CliRunner().invoke(query.app, arguments, input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def test_similar_prints_what_the_api_finds():
    expected = phrasemill.load("fct").most_similar("civil war", 3)
    printed = run("similar", "fct", "civil", "war", "-n", "3").stdout
    assert printed.splitlines() == [f"{cosine:.3f}\t{text}" for text, cosine in expected]
    answer = json.loads(run("similar", "fct", "civil war", "-n", "3", "--json").stdout)
    assert answer["neighbours"] == [
        {"text": text, "similarity": round(cosine, 6)} for text, cosine in expected
    ]


def test_similar_reports_unknown_words_apart_from_its_results():
    result = run("similar", "sum", "zzqx")
    assert (result.stdout, result.stderr) == ("", "not in the vocabulary: zzqx\nno neighbours\n")
    answer = json.loads(run("similar", "sum", "zzqx", "--json").stdout)
    assert answer == {"text": "zzqx", "unknown_words": ["zzqx"], "neighbours": []}


@pytest.mark.parametrize("option", ["--threshold=80", "--threshold=nan", "--count=0", "--among=some"])
def test_impossible_options_are_refused(option):
    assert "Invalid value" in run("similar", "sum", "war", option, status=2).stderr


def test_asking_for_phrases_of_a_model_without_any_is_an_error():
    save_toy(Path("bare"), phrases=[])
    with pytest.raises(PhrasemillError, match="lists no phrases"):
        run("similar", "bare", "war", "--among", "phrases")


def test_explain_shows_weights_and_features():
    car = phrasemill.load("fct").explain("zzqx car")[1]
    _, unknown, word, bias, _ = run("explain", "fct", "zzqx car", "--features", "2").stdout.splitlines()
    assert unknown.endswith("not in the vocabulary")
    assert word.split() == ["car", f"{car.weight:.2f}", "100%", "NN,", "head"]
    assert bias.split() == [f"{car.features['bias']:+.3f}", "bias"]
    assert json.loads(run("explain", "fct", "zzqx car", "--json").stdout)["words"][1] == vars(car)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encode_keeps_a_row_for_every_line(monkeypatch, encoding):
    monkeypatch.setattr(query_files, "_BATCH_LINES", 2)
    lines = ["women’s rights", "", "zzqx", "red zzqx café", "war"]
    write("lines.txt", "\r\n".join(lines), encoding)
    summary = json.loads(run("encode", "fct", "lines.txt", "-o", "out.npy", "--json").stdout)
    np.testing.assert_allclose(np.load("out.npy"), phrasemill.load("fct").encode(lines), atol=1e-6)
    assert (summary["rows"], summary["zero_rows"], summary["unknown_tokens"]) == (5, 2, 3)
    assert summary["commonest_unknown_words"] == ["zzqx", "café"]


def test_encode_writes_parquet_from_standard_input():
    run("encode", "sum", "-o", "out.parquet", "--normalize", stdin="red zzqx\nwar\n")
    table = pq.read_table("out.parquet").to_pydict()
    assert (table["text"], table["unknown_words"]) == (["red zzqx", "war"], [["zzqx"], []])
    np.testing.assert_equal(table["vector"], phrasemill.load("sum").encode(["red", "war"], normalize=True))


def test_no_lines_give_an_empty_matrix():
    run("encode", "sum", "-o", "out.npy", stdin="")
    assert np.load("out.npy").shape == (0, DIMENSION)


def test_a_failed_encode_leaves_the_old_output():
    write("out.npy", "old")
    with pytest.raises(PhrasemillError, match="binary"):
        run("encode", "sum", "sum/weights.safetensors", "-o", "out.npy")
    assert sorted(path.name for path in Path().iterdir()) == ["fct", "out.npy", "sum"]
    assert Path("out.npy").read_text() == "old"


def test_parquet_without_pyarrow_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(PhrasemillError, match=r"\[parquet\]"):
        run("export", "sum", "out.parquet")


@pytest.mark.parametrize("name", ["out.txt", "out.bin"])
@pytest.mark.parametrize("folder", ["sum", "fct"])
def test_gensim_finds_the_same_neighbours_in_an_export(folder, name):
    run("export", folder, name)
    model, peer = phrasemill.load(folder), KeyedVectors.load_word2vec_format(name, binary=name == "out.bin")
    np.testing.assert_equal(peer.vectors[: len(model.vocabulary)], model.word_vectors)
    for text in ("war", "civil war", "women's rights"):
        ours = model.most_similar(text, 5, variants=True)
        theirs = peer.most_similar(text.replace(" ", "_"), topn=5)
        assert [(key.replace("_", " "), pytest.approx(cosine, abs=1e-5)) for key, cosine in theirs] == ours


@pytest.mark.parametrize("name", ["out.txt", "out.bin"])
def test_exported_keys_stay_distinct(name):
    words = ["ice", "cream", "ice_cream", "ice%5Fcream", "5\u00a0kg", "a\nb", "%", "h_2"]
    save_words(Path("odd"), words, phrases=["ice cream"])
    assert json.loads(run("export", "odd", name, "--json").stdout)["vectors"] == 9
    peer = KeyedVectors.load_word2vec_format(name, binary=name == "out.bin")
    keys = ["ice", "cream", "ice%5Fcream", "ice%255Fcream", "5%C2%A0kg", "a%0Ab", "%", "h_2", "ice_cream"]
    assert peer.index_to_key == keys
    assert Path(name).read_bytes().startswith(b"9 4\n")
    np.testing.assert_equal(peer["ice_cream"], peer["ice"] + peer["cream"])


def test_a_parquet_export_has_counts_and_associations():
    run("export", "fct", "out.parquet", "--min-count", str(5 + len(PHRASES)))
    *words, phrase = pq.read_table("out.parquet").to_pylist()
    model = phrasemill.load("fct")
    assert [word["text"] for word in words] == model.vocabulary.words[:-1]
    np.testing.assert_allclose(phrase.pop("vector"), model.encode("civil war"), atol=1e-6)
    assert phrase == {"text": "civil war", "kind": "phrase", "count": 5 + len(PHRASES), "association": 0.5}


def rules(folder, *options):
    run("export", folder, "synonyms.txt", "--format=synonyms", *options)
    return [line for line in Path("synonyms.txt").read_text().splitlines() if not line.startswith("#")]


def test_synonyms_keep_the_term_and_pass_the_threshold():
    sides = [rule.split(" => ") for rule in rules("sum", "--threshold=0.85")]
    found = {term: others.split(", ") for term, others in sides}
    assert (found["oil"][0], set(found["oil"][1:])) == ("oil", {"petroleum", "fuel", "energy"})
    assert set(found["civil war"][1:]) == {"armed conflict", "military rebellion"}
    assert not {"the", "is", "not", "5", "%", "rights"} & set(found)
    assert any(
        ", civil conflict" in rule
        for rule in rules("sum", "--threshold=0.85", "--overlap=1")
        if rule.startswith("armed conflict")
    )
    assert all(rule.count(",") == 1 for rule in rules("sum", "--threshold=0.85", "-n", "1"))


def test_synonyms_escape_solrs_separators():
    save_words(Path("odd"), ["#tag", "ab,cd", "ef=>gh", "jk:\\lm"], [[1, 0], [1, 0], [0, 1], [0, 1]])
    assert rules("odd", "--threshold=0.9")[::2] == [r"\#tag => \#tag, ab\,cd", r"ef\=>gh => ef\=>gh, jk:\\lm"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("export sum out.dat", "--format"),
        ("export sum out.txt.gz --format=word2vec", "not compressed"),
        ("export sum out.txt --format=synonyms", "--threshold"),
        ("export sum out.txt --threshold=0.8", "only to synonyms"),
        ("export sum out.txt --min-count=99999", "lower --min-count"),
        ("export sum fct --format=parquet", "not a regular file"),
        ("export sum sum/model.json --format=word2vec", "also an input"),
        ("match sum terms.txt terms.txt -o terms.txt", "also an input"),
        ("encode sum terms.txt -o out.csv", ".npy or .parquet"),
    ],
)
def test_doubtful_outputs_are_refused(arguments, cause):
    write("terms.txt", "war")
    with pytest.raises(PhrasemillError, match=cause):
        run(*arguments.split())

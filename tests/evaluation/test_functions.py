"""`phrasemill.evaluate`"""

import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import sparse, stats

import phrasemill
from phrasemill import PhrasemillError

VECTORS = {"cat": [1, 0], "dog": [0.8, 0.6], "car": [0, 1], "bus": [-0.28, 0.96], "zzqx": [0, 0]}


@pytest.fixture(autouse=True)
def _pairs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pairs.csv").write_text("cat,dog,9\ncat,bus,6\ndog,car,7\ncat,zzqx,5\ncar,bus,1\n")


def look_up(texts):
    return [VECTORS[text] for text in texts]


def hashed(texts):
    return np.array(
        [np.random.default_rng(zlib.crc32(text.lower().encode())).normal(size=8) for text in texts]
    )


@pytest.mark.parametrize(
    "form",
    [
        list,
        np.array,
        torch.tensor,
        lambda rows: torch.tensor(rows, requires_grad=True),
        lambda rows: list(torch.tensor(rows, requires_grad=True)),
        lambda rows: torch.tensor(rows, dtype=torch.bfloat16),
    ],
)
def test_a_function_is_scored_on_a_file_of_pairs(form):
    expected = 100 * stats.spearmanr([0.8, -0.28, 0.6, 0, 0.96], [9, 6, 7, 5, 1]).statistic
    scores = phrasemill.evaluate(lambda texts: form(look_up(texts)), tasks=["pairs.csv"])
    assert scores == {"pairs.csv": pytest.approx(expected)}


def test_a_benchmark_out_of_reach_has_no_score():
    assert phrasemill.evaluate(look_up, ["sst", "pairs.csv"])["sst"] is None
    with pytest.raises(PhrasemillError, match="no benchmark could be reached"):
        phrasemill.evaluate(look_up, "sst")


@pytest.mark.parametrize(
    ("encode", "task", "message"),
    [
        (look_up, "man", "no task 'man'.*men"),
        (look_up, "absent.csv", "absent.csv: there is no such file"),
        (look_up, "an", r"an: .*pass words="),
        (lambda texts: np.ones(3), "pairs.csv", r"shape \(3,\) for 5 texts"),
        (lambda texts: sparse.eye_array(len(texts)), "pairs.csv", "not an array of numbers"),
        (
            lambda texts: [[np.nan if text == "bus" else 1] for text in texts],
            "pairs.csv",
            "'bus' is not finite",
        ),
    ],
)
def test_what_cannot_be_scored_is_explained(encode, task, message):
    with pytest.raises(PhrasemillError, match=message):
        phrasemill.evaluate(encode, [task])


def test_one_string_is_not_taken_for_a_list_of_words():
    with pytest.raises(TypeError, match="list of words"):
        phrasemill.evaluate(look_up, ["an"], words="words.txt")


def test_a_function_scores_as_the_model_with_the_same_vectors(real_data, monkeypatch, model_of):
    monkeypatch.setenv("PHRASEMILL_DATA", str(real_data))
    lines = (real_data / "benchmarks/google_analogies/questions-words.txt").read_text().lower().split("\n")
    words = list(dict.fromkeys(" ".join(lines[1:40] + lines[8400:8500]).split()))
    model, tasks = model_of(dict(zip(words, hashed(words), strict=True))), ["an", "men", "ppdb"]
    expected = phrasemill.evaluate(model.encode, tasks)
    assert None not in (expected["an"], expected["men"])
    assert phrasemill.evaluate(lambda texts: model.encode(texts), tasks, words=words) == expected


def test_it_needs_only_the_base_install_for_a_file_and_is_not_loaded_before():
    absent = dict.fromkeys(["scipy", "sklearn", "pyarrow", "numba", "pydantic", "torch"])
    script = f"""if True:
        import sys; sys.modules.update({absent}); import phrasemill
        assert "phrasemill.evaluation.scoring" not in sys.modules
        print(phrasemill.evaluate(lambda texts: [[*text.encode()[:2]] for text in texts], ["pairs.csv"]))
    """
    assert "pairs.csv" in subprocess.check_output([sys.executable, "-c", script], text=True)

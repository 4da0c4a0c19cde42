import json
import subprocess
import sys
from pathlib import Path

import pytest
from scipy import stats
from typer.testing import CliRunner

from phrasemill.cli.evaluate import app
from phrasemill.errors import PhrasemillError

VECTORS = "cat 1 0\ndog 0.8 0.6\ncar 0 1\nbus -0.6 0.8\n"
PAIRS = "cat,dog,9\ncar,bus,6\ndog,car,7\ncat,zzqx,5\nqqzx,bus,1\n"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("glove.txt").write_text(VECTORS)
    Path("small.vec").write_text("2 2\nCat 1 0\ndog 1 1\n")
    Path("other.txt").write_text("tea 1 0\n")
    Path("pairs.csv").write_text(PAIRS)


def evaluate(arguments):
    return CliRunner().invoke(app, arguments.split(), catch_exceptions=False).stdout


def test_coverage_and_policy_stand_beside_the_score():
    expected = 100 * stats.spearmanr([0.8, 0.8, 0.6, 0, 0], [9, 6, 7, 5, 1]).statistic
    printed = evaluate("glove.txt other.txt --pairs pairs.csv")
    known, unknown = (line.split() for line in printed.splitlines() if line.startswith("pairs:pairs.csv"))
    assert (known[3], known[-2:]) == (f"{expected:.1f}", ["3/5", "skipped"])
    assert unknown[3:] == ["n/a", "n/a", "n/a", "0/5", "skipped"]
    assert "cosine 0" in printed


def test_models_with_different_vocabularies_are_compared_on_the_same_pairs():
    (task,) = json.loads(evaluate("glove.txt small.vec --pairs pairs.csv --sif --json"))["tasks"]
    assert list(task["rows"]) == ["glove.txt", "glove.txt+sif", "small.vec", "small.vec+sif"]
    large, small = task["rows"]["glove.txt"], task["rows"]["small.vec"]
    assert (task["scored"], large["covered"], small["covered"]) == (5, 3, 1)
    assert small["value"] == pytest.approx(100 * stats.spearmanr([1, 0, 0, 0, 0], [9, 6, 7, 5, 1]).statistic)
    assert (large["interval"], large["against"]) == (None, {}), "five pairs are too few for a test"


def test_enough_pairs_get_a_paired_test():
    Path("pairs.csv").write_text(PAIRS * 20)
    Path("small.vec").write_text("cat 1 0\ndog -1 0\n")
    winner = evaluate("small.vec glove.txt --pairs pairs.csv").split("runner-up")[-1].splitlines()[2].split()
    assert (winner[1:3], winner[-1]) == (["glove.txt", "small.vec"], "yes")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("glove.txt --task man", "no task 'man'.*men"),
        ("absent --task men", "absent: no such model"),
        ("glove.txt --task sst", "no benchmark could be reached"),
    ],
)
def test_what_cannot_be_scored_is_an_error(arguments, message):
    with pytest.raises(PhrasemillError, match=message):
        evaluate(arguments)


def test_every_test_task_is_scored_by_default(real_data, monkeypatch):
    monkeypatch.setenv("PHRASEMILL_DATA", str(real_data))
    tasks = {task["name"]: task for task in json.loads(evaluate("other.txt --json"))["tasks"]}
    assert len(tasks) == 20
    assert (tasks["sick-e"]["items"], tasks["rg"]["rows"]["other.txt"]["value"]) == (4927, None)


def test_rated_pairs_need_only_the_base_install():
    absent = dict.fromkeys(["scipy", "sklearn", "pyarrow", "numba", "tqdm"])
    script = f"import sys; sys.modules.update({absent}); from phrasemill.cli.main import main; main()"
    command = [sys.executable, "-c", script, "evaluate", "glove.txt", "--pairs", "pairs.csv", "--sif"]
    assert "3/5" in subprocess.run(command, capture_output=True, text=True, check=True).stdout

"""`dvc repro` from raw text, in a new workspace."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from tests.pipeline.operations.helpers import contents
from tests.samples import TOPICS, as_text, topic_documents

SETTINGS = [
    "corpus.shard_words=4000",
    "vocabulary.held_out=0.1",
    "clusters.count=4",
    "training.dimension=16",
    "training.seed=7",
    "word_models=[skipgram,cphrase]",
    "domain_models=[]",
    "skipgram.subsample=0",
    "cphrase.subsample=0",
    "evaluation.tasks=[rg]",
]
ALWAYS = ["fingerprint"]


def stages_run(output):
    return re.findall(r"^Running stage '(.*)'", output, re.MULTILINE)


def init(command, folder, files, *changes):
    options = [
        *(f"--corpus={file}" for file in files),
        *(f"--set={setting}" for setting in [*SETTINGS, *changes]),
    ]
    command("phrasemill", "init", folder.name, *options, cwd=folder.parent)


@pytest.fixture(scope="module")
def first(command, tmp_path_factory):
    root = tmp_path_factory.mktemp("with spaces")
    texts = [as_text(document) for document in topic_documents(150)]
    (root / "a.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts[1:]))
    (root / "b.txt").write_text(texts[0])
    init(command, root / "first", ["a.jsonl", "b.txt"])
    variables = {"PHRASEMILL_CACHE": str(root / "cache"), "PYTHONHASHSEED": "1"}

    def run(*arguments, **options):
        return command("phrasemill", "run", root / "first", *arguments, variables=variables, **options)

    return SimpleNamespace(root=root, folder=root / "first", run=run, output=run(), variables=variables)


def test_the_run_ends_with_tables_metrics_and_models(command, first):
    assert stages_run(first.output)[-1] == "report"
    assert re.search(r"cphrase .*\d", first.output.rpartition("stage report")[2])
    assert f"The report is {first.folder}/results/report.html" in first.output
    metrics = json.loads(command("dvc", "metrics", "show", "--json", cwd=first.folder))
    metrics = metrics[""]["data"]["results/metrics.json"]["data"]
    scored = command(
        "phrasemill", "evaluate", first.folder / "models/cphrase", "--task=rg", variables=first.variables
    )
    assert f" {metrics['cphrase']['rg']:.1f}" in scored
    assert 1 < metrics["fct-lm"]["perplexity"] < 40
    assert "cphrase.csv" in command("dvc", "plots", "show", "--json", cwd=first.folder)
    answer = command("phrasemill", "similar", first.folder / "models/cphrase", "rusty car")
    assert any(word in answer.splitlines()[0] for word in " ".join(TOPICS[0]).split())


def test_every_row_is_a_model_that_gives_its_score_again(command, first):
    metrics = json.loads((first.folder / "results/metrics.json").read_text())
    rows = {name: scores["rg"] for name, scores in metrics.items() if "rg" in scores}
    assert {"cphrase+sif", "skipgram+finished+sif", "tree-fct+unfinished"} <= set(rows)
    folders = [first.folder / "models" / name for name in rows]
    output = command("phrasemill", "evaluate", *folders, "--task=rg", "--json", variables=first.variables)
    [task] = json.JSONDecoder().raw_decode(output[output.index("{") :])[0]["tasks"]
    assert {name: score["value"] for name, score in task["rows"].items()} == pytest.approx(rows, abs=0.01)


def test_a_second_run_does_no_work(first):
    assert stages_run(first.run()) == ALWAYS


def test_a_clone_pulls_models_and_parses_only_the_file_added_there(command, first):
    clone, variables = first.root / "clone", {"PHRASEMILL_CACHE": str(first.root / "another cache")}
    command("dvc", "remote", "add", "--default", "shelf", first.root / "shelf", cwd=first.folder)
    git = ["git", "-C", first.folder, "-c", "user.name=test", "-c", "user.email=none"]
    for arguments in (["add", "."], ["commit", "--message=Keep a run"], ["clone", ".", clone]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    command("dvc", "push", cwd=first.folder)
    command("dvc", "pull", cwd=clone)
    for output in ("models", "data/parsed"):
        assert contents(clone / output) == contents(first.folder / output)

    shards = len(list(clone.glob("data/parsed/*.parquet")))
    (first.root / "c.txt").write_text("Rain fell on the coast.")
    params = yaml.safe_load((clone / "params.yaml").read_bytes())
    params["corpus"]["sources"].append(str(first.root / "c.txt"))
    (clone / "params.yaml").write_text(yaml.safe_dump(params))
    output = command("phrasemill", "run", clone, "parse", variables=variables)
    assert f"{shards} of {shards + 1} shards came from the cache" in output


def test_weights_do_not_depend_on_hash_seed_file_order_or_workers(command, first):
    second = first.root / "second"
    init(command, second, ["b.txt", "a.jsonl"])
    variables = first.variables | {"PYTHONHASHSEED": "2", "PHRASEMILL_WORKERS": "2"}
    command("phrasemill", "run", second, "train@cphrase", variables=variables)
    for name in ("vocabulary.json", "weights.safetensors"):
        path = Path("data/weights/cphrase", name)
        assert (second / path).read_bytes() == (first.folder / path).read_bytes()


def test_an_experiment_on_a_training_setting_parses_nothing(command, first):
    shutil.copy(first.folder / "params.yaml", first.root / "kept.yaml")
    variables = first.variables | {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"}
    output = command(
        "dvc", "exp", "run", "train@cphrase", "-S", "cphrase.epochs=1", cwd=first.folder, variables=variables
    )
    assert stages_run(output) == ["fingerprint", "train@cphrase"]
    shutil.copy(first.root / "kept.yaml", first.folder / "params.yaml")
    assert "parse" not in stages_run(first.run("train@cphrase"))


def test_a_misspelt_setting_stops_plain_dvc_before_any_work(command, first):
    folder = first.root / "misspelt"
    init(command, folder, ["b.txt"])
    params = folder / "params.yaml"
    params.write_text(params.read_text().replace("window_growth", "window_grwoth"))
    error = command(
        "dvc", "repro", cwd=folder, variables={"PATH": f"{Path(sys.executable).parent}:/bin"}, fails=True
    )
    assert "cphrase.window_grwoth is not a setting (did you mean window_growth?)" in error
    assert not (folder / "data").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["init", "new", "--corpus", "nowhere"], "nowhere: there is no such file"),
        (["init", "new", "--profile", "nope"], "there is no profile 'nope'"),
        (["init", "taken"], "it already has params.yaml"),
        (["init", "."], "it already has data, which the pipeline would overwrite"),
        (["init", "data", "--corpus", "data"], "corpus.sources: . is the workspace itself"),
        (["init", "new", "--set", "corpus.sources=[models/a.txt]"], "among the outputs"),
        (["run", "new"], "make a workspace with `phrasemill init`"),
    ],
)
def test_mistakes_get_one_message_and_change_nothing(command, tmp_path, arguments, message):
    (tmp_path / "taken").mkdir()
    (tmp_path / "data").mkdir()
    (tmp_path / "taken/params.yaml").write_text("mine")
    assert message in command("phrasemill", *arguments, cwd=tmp_path, fails=True)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["data", "params.yaml", "taken"]


def test_initial_vectors_of_another_width_stop_the_first_stage(command, tmp_path):
    (tmp_path / "start.txt").write_text("car 3 0 0 0\n")
    (tmp_path / "params.yaml").write_text("training: {initial_vectors: start.txt}")
    error = command("phrasemill", "stage", "fingerprint", cwd=tmp_path, fails=True)
    assert re.search(r"training\.dimension: .* set it to 4", error)


def test_parse_prints_a_tree_a_line(command):
    raw = command("phrasemill", "parse", input="Dogs bark at night. The cats of the town\nsleep all day.\n")
    assert [line.count("(ROOT (S") for line in raw.splitlines()] == [1, 1]
    given = command("phrasemill", "parse", "--pretokenized", input="Dogs bark. -LRB- a )\n\nYes\n")
    assert [re.findall(r" ([^() ]+)\)", line) for line in given.splitlines()] == [
        ["Dogs", "bark.", "-LRB-", "a", "-RRB-"],
        ["Yes"],
    ]


def test_estimate_lists_every_stage_and_leaves_the_workspace_alone(command, first):
    folder = first.root / "estimated"
    init(command, folder, ["a.jsonl"], "word_models=[skipgram]", "phrase_models=[]")
    heading, _, *rows = command("phrasemill", "estimate", folder, variables=first.variables).splitlines()
    assert f"About {149 * 8 * 7:,} words" in heading
    assert {"ingest", "parse", "train@skipgram", "report", "whole"} <= {row.split()[0] for row in rows}
    assert all(re.search(r" \d+ s +\d+ MB +[\d.]+ [MG]B$", row) for row in rows[:-1])
    assert not (folder / "data").exists()

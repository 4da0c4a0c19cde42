"""The reference profile, and the tool that puts its results into the docs."""

import json
import re
import shlex
import subprocess
import sys

import pytest

from perf import reference
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.findings import Findings, Training, write_findings
from phrasemill.evaluation.scores import Difference, Mean, Score
from phrasemill.pipeline.readers.strays import is_stray
from phrasemill.settings.profiles import profile_settings
from phrasemill.storage.files import write_json
from phrasemill.workspace import layout


def test_the_reference_profile_reads_everything_but_reuters():
    exclude = profile_settings("reference", ["corpus"], []).corpus.exclude
    names = ["README.md", "SOURCES.tsv", "reuters21578-000.jsonl.xz", "wikinews-000.jsonl.xz"]
    assert [name for name in names if not is_stray(name, exclude)] == names[-1:]


def test_a_page_gets_the_runs_tables_and_keeps_its_own_text(tmp_path):
    workspace, counts = tmp_path / "workspace", {"words": 5040, "documents": 90, "rows": 30}
    for folder in (layout.DOCUMENTS, layout.PARSED, layout.SHARDS, layout.VOCABULARY):
        write_json(workspace / folder / "manifest.json", {"counts": counts})
    seconds = {"parse": 1800, "train@cbow": 1500, "train@cphrase": 2400}
    write_json(workspace / "times.json", {"machine": {"processor": "Z80", "cores": 2}, "seconds": seconds})
    (workspace / "results/tables").mkdir(parents=True)
    (workspace / "results/tables/words.md").write_text("### Word tasks\n\n| a\\_b |\n")
    page = tmp_path / "page.md"
    text = "Mine\n<!-- begin words -->\n{}<!-- end words -->\nalso\n<!-- begin run -->\n"
    page.write_text(text.format("stale\n") + "<!-- end run -->\n")
    for _ in range(2):
        reference.write(workspace, [page])
    assert page.read_text().startswith(text.format("\n| a\\_b |\n\n"))
    facts = ("5,040 words in 90 documents", "2 cores of Z80", "1 h 35 min")
    assert all(fact in page.read_text() for fact in facts)
    page.write_text(text)
    with pytest.raises(PhrasemillError, match="unpaired"):
        reference.write(workspace, [page])


@pytest.fixture
def scored(tmp_path):
    def rows(finished, with_sif):
        values = {"gensim-skipgram": 40, "gensim-skipgram+finished": finished, "minilm": 80}
        values["gensim-skipgram+finished+sif"] = with_sif
        gaps = {"gensim-skipgram+finished": Difference(20, 18, 22, 0.001)}
        sif_gaps = {"gensim-skipgram+finished+sif": Difference(-2, -5, 1, 0.2)}
        ours = {"tree-fct": Score(9, 60, against=gaps), "tree-fct+sif": Score(9, 59, against=sif_gaps)}
        return ours | {name: Score(9, value) for name, value in values.items()}

    means = [Mean(f"{level}-mean", [], rows(41, 62)) for level in ("word", "phrase", "sentence")]
    trainings = {name: Training(epochs=2, dimension=9, seeds=[1]) for name in ("cbow", "gensim-cbow")}
    findings = Findings(tasks=[], means=[*means, Mean("dev-mean", [], rows(70, 50))], trainings=trainings)
    write_findings(tmp_path / layout.SCORES, findings)
    seconds = {"train@cbow": 90, "train@cphrase": 30, "train-peer@cbow": 600, "report": 6, "package": 12}
    write_json(tmp_path / "times.json", {"seconds": seconds})

    def block(name):
        (page := tmp_path / "page.md").write_text(f"<!-- begin {name} -->\n<!-- end {name} -->\n")
        reference.write(tmp_path, [page])
        return page.read_text()

    return block


def test_the_headline_takes_each_variant_by_its_development_score(scored):
    assert "| gensim-skipgram+finished | 41.0 | 41.0 | 41.0 |" in scored("headline")
    assert "62.0" not in scored("headline")


def test_leads_compare_like_with_like_and_show_losses(scored):
    assert "| gensim-skipgram+finished | **+20.0 (+18.0 to +22.0)** |" in scored("leads")
    assert "| gensim-skipgram+finished+sif | -2.0 (-5.0 to +1.0) |" in scored("leads")


def test_each_model_and_stage_gets_its_own_cpu_time(scored):
    assert re.search(r"\| cbow \|.* 1\.5 \|\n\| gensim-cbow \|.* 10\.0 \|", scored("effort"))
    assert "| train-peer | 1 | 10.0 |\n| train | 2 | 2.0 |\n| the others | 2 | 0.3 |" in scored("costs")


def test_a_stage_is_charged_its_cpu_time_and_not_its_waiting(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reference, "enter_workspace", lambda _: None)
    programs = {"busy": "any(iter(lambda: time.process_time() > 0.5, True))", "idle": "time.sleep(0.5)"}
    stages = {
        name: {"cmd": shlex.join([sys.executable, "-c", f"import time; {program}"])}
        for name, program in programs.items()
    }
    write_json(layout.DVC_FILE, {"stages": stages})
    subprocess.run([sys.executable, "-m", "dvc", "init", "--no-scm", "--quiet"], check=True)
    reference.run(tmp_path)
    seconds = json.loads((tmp_path / "times.json").read_text())["seconds"]
    assert seconds["busy"] >= 0.5 > seconds["idle"]

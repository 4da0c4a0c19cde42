"""The reference profile, and the tool that puts its results into the docs."""

import json
from xml.etree import ElementTree

import pytest

from perf import reference
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.findings import Findings, write_findings
from phrasemill.evaluation.scores import Difference, Mean, Policy, Score, TaskScores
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
    facts = ("5,040 words in 90 documents", "2 cores of Z80", "1 h 35 min", "cphrase 40.0 min, parse 30.0")
    assert all(fact in page.read_text() for fact in facts)
    page.write_text(text)
    with pytest.raises(PhrasemillError, match="unpaired"):
        reference.write(workspace, [page])


@pytest.fixture
def scored(tmp_path):
    values = {"cphrase": 50, "fct-lm": 51, "gensim-cbow": 40, "gensim-cbow+sif": 62, "minilm": 80}
    rows = {name: Score(9, value, is_yardstick=name == "minilm") for name, value in values.items()}
    gaps = {"gensim-cbow": Difference(20, 18, 22, 0.001), "gensim-cbow+sif": Difference(-2, -5, 1, 0.2)}
    rows["tree-fct"] = Score(9, 60, against=gaps | {"cphrase": Difference(10, 8, 12, 0.001)})
    means = [Mean(f"{level}-mean", [], rows) for level in ("word", "phrase", "sentence", "dev")]
    men = TaskScores("men", "", "word", "test", "", Policy("", ""), rows=rows)
    write_findings(tmp_path / layout.SCORES, Findings(tasks=[men], means=means))
    return tmp_path


def test_the_headline_has_each_peer_at_its_best_and_leads_show_losses(scored):
    pages = [scored / "headline.md", scored / "leads.md"]
    for page in pages:
        page.write_text(f"<!-- begin {page.stem} -->\n<!-- end {page.stem} -->\n")
    reference.write(scored, pages)
    headline, leads = (page.read_text() for page in pages)
    assert "| gensim-cbow+sif | 62.0 | 62.0 | 62.0 | 62.0 |" in headline
    assert "40.0" not in headline
    assert "as published on 2.8B words |  |  |  | 79 |" in headline
    assert "| cbow | **+20.0 (+18.0 to +22.0)** |" in leads
    assert "| cbow+sif | -2.0 (-5.0 to +1.0) |" in leads
    assert "cphrase" not in leads


def test_the_plot_names_every_peer_and_level(scored):
    reference.plot(scored, scored / "leads.svg")
    texts = set(ElementTree.parse(scored / "leads.svg").getroot().itertext())
    assert {"cbow", "cbow+sif", "words", "phrases", "sentences"} <= texts


def test_a_stages_time_joins_those_of_other_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    layout.PARAMS.touch()
    for stage, seconds in (("parse", 9), ("shards", 2), ("parse", 7)):
        reference.record_time(stage, seconds)
    assert json.loads((tmp_path / "times.json").read_text())["seconds"] == {"parse": 7, "shards": 2}

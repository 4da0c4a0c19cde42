import csv
import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.findings import read_findings
from phrasemill.evaluation.report import stage as report
from phrasemill.evaluation.report.tree_drawing import draw_tree
from phrasemill.records.models import MODELS, Family
from phrasemill.storage.files import write_json
from phrasemill.text.brackets import read_trees
from phrasemill.workspace import layout
from phrasemill.workspace.running import run_stage

# Loads the report in frames of two widths, and writes down what the browser made of it.
PROBE = """<body><script>
const seen = {};
for (const width of [360, 1280]) {
  const frame = Object.assign(document.createElement("iframe"), {src: "report.html", width, height: 800});
  frame.onload = () => {
    const page = frame.contentDocument;
    page.querySelectorAll("details").forEach(details => details.open = true);
    seen[width] = {
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      scripts: page.scripts.length,
      images: [...page.images].map(image => image.naturalWidth > 0),
      fetched: frame.contentWindow.performance.getEntriesByType("resource").length,
      neighbours: page.querySelector("#table-neighbours").innerText,
      tree: page.querySelector("#parse svg").textContent,
    };
    document.title = JSON.stringify(seen);
  };
  document.body.append(frame);
}
</script>"""


def run_stages(settings):
    run_stage(settings, "variants")
    run_stage(settings, "evaluate")
    run_stage(settings, "report")


def read_csv(path):
    with path.open(newline="") as stream:
        return list(csv.reader(stream))


@pytest.fixture(scope="module")
def results(tmp_path_factory, make_workspace):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("workspace"))
        settings = make_workspace(extra_seeds=[5], evaluation={"extra_rows": ["sif", "pv-dbow"]})
        shutil.copytree(layout.WEIGHTS / "cbow", layout.WEIGHTS / "unlisted")
        run_stages(settings)
        return layout.RESULTS.absolute()


def test_metrics_hold_each_listed_row_and_no_score_for_what_was_not_run(results):
    metrics = json.loads((results / "metrics.json").read_text())
    extra_rows = {"skipgram+sif", "cbow+sif", "cphrase+sif", "pv-dbow"}
    assert set(metrics) == {"skipgram", "cbow", "cphrase", "sum-lm"} | extra_rows
    means = {"word-mean", "sentence-mean", "dev-mean"}
    assert set(metrics["cphrase"]) == set(metrics["cphrase+sif"]) == {"men", "msrvid", "men-dev"} | means
    assert set(metrics["pv-dbow"]) == {"msrvid", "sentence-mean"}
    assert metrics["cphrase"]["men"] > 95 > metrics["skipgram"]["men"]
    assert metrics["sum-lm"]["perplexity"] == 812.5


def test_supervised_scores_overwrite_nothing_and_lend_no_name_a_second_meaning(
    tmp_path, monkeypatch, make_workspace
):
    monkeypatch.chdir(tmp_path)
    theirs = {"ppdb": 1, "bird": 2, "men": 3, "wordnet5": 4}
    monkeypatch.setattr(report, "headline_scores", lambda _: {"sum-lm": theirs, "fct": theirs})
    run_stages(make_workspace(word_models=["skipgram"], evaluation={"tasks": ["men"], "analyses": []}))
    metrics = json.loads(Path("results/metrics.json").read_text())
    assert metrics["fct"] == {"ppdb": 1, "bird-supervised": 2, "men-supervised": 3, "wordnet5": 4}
    assert (metrics["sum-lm"]["ppdb-supervised"], metrics["sum-lm"]["men-supervised"]) == (1, 3)
    assert metrics["sum-lm"]["men"] == metrics["sum-lm"]["word-mean"]


def test_a_table_has_coverage_policy_and_published_rows_apart(results):
    rows = {row[0]: row[1:] for row in read_csv(results / "tables/words.csv")}
    assert rows["model"] == ["men", "rg", "group"]
    assert rows["cphrase"][1:] == ["not run", "This run: 208 tokens"]
    assert (rows["coverage"][0], rows["unknown words"][0]) == ("59/60", "cos 0")
    assert rows["C-PHRASE"] == ["79", "83", "Published: Pham et al. (2015), 2.8B words"]
    assert "rg is not run: its file could not be reached" in (results / "tables/words.md").read_text()
    assert {path.suffix for path in results.glob("tables/words.*")} == {".csv", ".md", ".tex"}


def test_the_better_model_is_tested_against_the_best_baseline(results):
    metrics = json.loads((results / "metrics.json").read_text())
    baseline = max(
        ["skipgram", "cbow", "skipgram+sif", "cbow+sif", "sum-lm"], key=lambda name: metrics[name]["men"]
    )
    model, task, rival, difference, low, high, _, significant = read_csv(results / "tables/significance.csv")[
        1
    ]
    assert (model, task, rival, significant) == ("cphrase", "men", baseline, "yes")
    assert float(difference) == pytest.approx(metrics["cphrase"]["men"] - metrics[baseline]["men"], abs=0.02)
    assert 0 < float(low) < float(difference) < float(high)
    page = (results / "report.html").read_text()
    assert page.index("Top score on 2 test tasks: cphrase on 2") < page.index("<table")
    assert "dropped: empty document" in page


def test_extra_seeds_give_a_mean_and_a_spread(results):
    score = read_findings(results / "scores").tasks[0].rows["skipgram"]
    first, second = score.value, score.by_extra_seed[5]
    expected = f"{(first + second) / 2:.1f} ± {abs(first - second) / 2**0.5:.1f}"
    assert first != second
    assert read_csv(results / "tables/seeds.csv")[1][:2] == ["men", expected]


def test_an_extra_seed_is_finished_as_the_first_is(tmp_path, monkeypatch, make_workspace):
    monkeypatch.chdir(tmp_path)
    settings = make_workspace(
        word_models=["skipgram"],
        extra_seeds=[5],
        evaluation={"tasks": ["men"], "analyses": [], "extra_rows": ["sif", "finished"]},
    )
    shutil.rmtree(again := layout.WEIGHTS / layout.seeded_name("skipgram", 5))
    shutil.copytree(layout.WEIGHTS / "skipgram", again)
    run_stages(settings)
    rows = read_findings(layout.SCORES).tasks[0].rows
    assert rows["skipgram+finished"].value != rows["skipgram"].value
    for name in ("skipgram+sif", "skipgram+finished", "skipgram+finished+sif"):
        assert rows[name].by_extra_seed == {5: pytest.approx(rows[name].value)}
    assert "show the first seed" in Path("results/tables/summary.md").read_text()


def test_contributions_are_differences_of_the_means_over_both_seeds(results):
    scores = read_findings(results / "scores").means[0].rows
    ours, theirs = scores["cphrase"], scores["skipgram"]
    expected = (ours.value + ours.by_extra_seed[5] - theirs.value - theirs.by_extra_seed[5]) / 2
    lines = {tuple(line[:2]): line[2:] for line in read_csv(results / "tables/contributions.csv")[1:]}
    assert set(lines) == {("cphrase", "skipgram")} | {
        (f"{m}+sif", m) for m in ("skipgram", "cbow", "cphrase")
    }
    assert [*map(float, lines["cphrase", "skipgram"][:2])] == pytest.approx([2, expected], abs=1e-3)


def test_the_page_opens_offline_fits_the_screen_and_keeps_words_as_text(results, tmp_path):
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not browser:
        pytest.skip("Chromium is not installed")
    shutil.copy(results / "report.html", tmp_path)
    (tmp_path / "probe.html").write_text(PROBE)
    flags = ["--headless", "--no-first-run", "--allow-file-access-from-files", "--dump-dom"]
    flags += [
        f"--disable-{part}" for part in ("gpu", "quic", "background-networking", "component-update", "sync")
    ]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [browser, *flags, (tmp_path / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout
    seen = json.loads(html.unescape(re.search("<title>(.*)</title>", dom)[1]))
    assert set(seen) == {"360", "1280"}
    for page in seen.values():
        assert (page["overflow"], page["scripts"], page["fetched"]) == (0, 0, 0)
        assert page["images"] == [True] * 8  # three rivals, the lengths and four loss curves
        assert "<script>alert(1)</script>" in page["neighbours"]
        assert "<script>x</script>" in page["tree"]


def test_a_rerun_writes_the_same_bytes_and_prints_within_100_columns(
    tmp_path, monkeypatch, make_workspace, capsys
):
    monkeypatch.chdir(tmp_path)
    settings = make_workspace(word_models=["skipgram"], phrase_models=[])
    unscored = {
        "phrases": 0,
        "contexts": 0,
        "coverage": 0.0,
        "not_run": "no document is held out",
        "rows": {},
    }
    write_json(layout.PERPLEXITY, {"version": 1, **unscored})
    written = []
    for _ in range(2):
        run_stages(settings)
        written.append({path: path.read_bytes() for path in layout.RESULTS.rglob("*.*")})
    assert written[0] == written[1]
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 100
    printed = " ".join(printed.split())
    assert all(text in printed for text in ("Mean scores", "1 of 4 benchmarks", "no document is held out"))
    assert "needs cphrase and cbow" in Path("results/report.html").read_text()


def test_a_tuning_run_shows_development_scores_and_no_test_score(
    tmp_path, monkeypatch, make_workspace, capsys
):
    monkeypatch.chdir(tmp_path)
    run_stages(make_workspace(evaluation={"tasks": ["men-dev"]}))
    metrics = json.loads(Path("results/metrics.json").read_text())
    assert list(metrics["cphrase"]) == ["men-dev", "dev-mean"]
    printed = re.search(r"^cphrase +([\d.]+)", capsys.readouterr().out, re.M)[1]
    assert float(printed) == pytest.approx(metrics["cphrase"]["men-dev"], abs=0.06)


def test_plf_is_trained_on_the_workspace_and_parses_with_its_parser(tmp_path, monkeypatch, make_workspace):
    monkeypatch.chdir(tmp_path)
    settings = make_workspace(evaluation={"extra_rows": ["plf"]}, parser={"models": "fast"})
    run_stage(settings, "parser")
    run_stage(settings, "variants")
    run_stage(settings, "evaluate")
    men, _, msrvid, _ = read_findings(layout.SCORES).tasks
    assert "plf" not in men.rows
    assert msrvid.rows["plf"].covered == 50
    assert -100 < msrvid.rows["plf"].value < 100


def test_a_record_alone_sets_a_model_apart_from_the_ranked_ones(tmp_path, monkeypatch, make_workspace):
    monkeypatch.chdir(tmp_path)
    taught = replace(MODELS["cphrase"], family=Family("With a teacher", is_ranked=False), rivals={})
    monkeypatch.setitem(MODELS, "cphrase", taught)
    run_stages(make_workspace())
    for name in ("words", "summary"):
        groups = {row[0]: row[-1] for row in read_csv(Path(f"results/tables/{name}.csv"))}
        assert groups["cphrase"] == groups["cphrase+sif"] == "With a teacher" != groups["cbow"]
    assert "cphrase" not in Path("results/tables/winners.csv").read_text()
    tests = read_csv(Path("results/tables/summary-tests.csv"))
    assert {row[-1] for row in tests if row[1] == "cbow"} == {"yes"}


def test_scores_from_a_newer_version_are_refused(tmp_path):
    write_json(tmp_path / layout.SCORES / "scores.json", {"version": 2})
    with pytest.raises(PhrasemillError, match="upgrade"):
        read_findings(tmp_path / layout.SCORES)


def test_a_drawn_phrase_stands_above_its_head():
    drawing = draw_tree(next(read_trees(["(S (NP (DT The) (NN cat)) (VP (VBD slept)))"])))
    edges = {(edge.parent.label, edge.child.label): edge for edge in drawing.edges}
    assert {labels: edge.to_head for labels, edge in edges.items()} == {
        **{("S", "NP"): False, ("S", "VP"): True, ("VP", "VBD"): True},
        **{("NP", "DT"): False, ("NP", "NN"): True},
    }
    assert all(edge.parent.y < edge.child.y for edge in drawing.edges)
    assert edges["S", "NP"].parent.word == "slept"

"""The rules, loaded by Lucene's own parser and applied by its synonym filter."""

import csv
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.model.toy import save_words
from tests.synonyms.commands import run

LUCENE = "9.12.3"
AWKWARD = [
    ("war, civil", "civil war"),
    ("a=>b", "implication"),
    ("c:\\temp\\", "scratch folder"),
    ("#hashtag", "topic"),
    ("=sum", "total"),
    ("Sjögren's", "sicca"),
    ("line\nbreak", "newline"),
]
QUERIES = [" ".join(text.lower().split()) for pair in AWKWARD for text in pair]
QUERIES += ["heart attack", "mi", "stroke", "laptop", "notebook", "oil", "a,b"]


@pytest.fixture(scope="module")
def jars(tmp_path_factory):
    if not all(map(shutil.which, ("javac", "mvn"))):
        pytest.skip("Lucene needs a JDK of version 17 or later, and Maven to fetch it")
    folder = tmp_path_factory.mktemp("lucene")
    needs = "".join(
        f"<dependency><groupId>org.apache.lucene</groupId><artifactId>{name}</artifactId>"
        f"<version>{LUCENE}</version></dependency>"
        for name in ("lucene-core", "lucene-analysis-common")
    )
    (folder / "pom.xml").write_text(
        "<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>rules</artifactId>"
        f"<version>1</version><dependencies>{needs}</dependencies></project>"
    )
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
    quick = os.environ | {"MAVEN_OPTS": f"{os.environ.get('MAVEN_OPTS', '')} -XX:TieredStopAtLevel=1"}
    subprocess.run(["mvn", "--batch-mode", "--quiet", goal], cwd=folder, env=quick, check=True)
    return folder / "target/dependency/*"


@pytest.fixture(scope="module")
def expanded(jars, tmp_path_factory):
    """By file, tokenizer and query: the tokens that are searched for."""
    folder = tmp_path_factory.mktemp("rules")
    rows = [(*pair, "accept") for pair in AWKWARD]
    rows += [
        ("heart attack", "MI", "yes"),
        ("heart attack", "stroke", "no"),
        ("laptop", "notebook", "one-way"),
    ]
    with (folder / "review.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("term", "candidate", "decision"), *rows])
    run("synonyms", "--review", folder / "review.csv", "--rules", folder / "reviewed")
    words = ["oil", "petroleum", "++", "½", "%", "a,b", "x=>y"]
    model = save_words(folder / "model", words, [[1, 0]] * 5 + [[0, 1]] * 2)
    run("export", model, folder / "exported", "--format=synonyms", "--threshold=0.9")
    (folder / "emptied").write_text("oil => oil, ½\n", encoding="utf-8")
    program = ["java", "-XX:TieredStopAtLevel=1", "-cp", jars, Path(__file__).with_name("Expand.java")]
    printed = subprocess.check_output(
        [*program, "reviewed", "exported", "emptied"], cwd=folder, input="\n".join(QUERIES), encoding="utf-8"
    )
    return {tuple(cells[:3]): set(cells[3:]) for cells in (line.split("\t") for line in printed.splitlines())}


@pytest.mark.parametrize("pair", AWKWARD)
def test_each_side_arrives_whole_and_finds_the_other(expanded, pair):
    sides = {" ".join(text.lower().split()) for text in pair}
    assert [expanded["reviewed", "keyword", side] for side in sides] == [sides, sides]


def test_only_accepted_rows_expand_a_query(expanded):
    found = {
        query: tokens for (*setup, query), tokens in expanded.items() if setup == ["reviewed", "standard"]
    }
    assert found["heart attack"] == found["mi"] == {"heart", "attack", "mi"}
    assert (found["laptop"], found["notebook"]) == ({"laptop", "notebook"}, {"notebook"})
    assert found["stroke"] == {"stroke"}


def test_an_export_has_no_term_that_the_analyser_would_empty(expanded):
    assert "completely eliminated" in expanded["emptied", "standard", "refused"].pop()
    assert expanded["exported", "standard", "oil"] == {"oil", "petroleum"}

import json
import socket
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants, hf_api
from typer.testing import CliRunner

import phrasemill
from phrasemill.cli.main import app
from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import open_dataset
from phrasemill.datasets.not_run import why_not_run
from phrasemill.errors import PhrasemillError
from phrasemill.retraining import store
from phrasemill.retraining.run import retrain
from phrasemill.settings.file import load_settings
from phrasemill.settings.yaml_text import read_yaml
from phrasemill.teacher import HubUnreachableError
from phrasemill.workspace import layout
from phrasemill.workspace.upgrade import check_up_to_date, upgrade
from tests.domain.conftest import run, run_all, write_texts
from tests.retraining.workspace import change, drift_of, no_work, released
from tests.samples import TOPICS
from tests.teacher import DIMENSION, write_teacher

pytestmark = pytest.mark.usefixtures("domain_workspace")

DOMAIN_STAGES = ("domain-inputs", "lessons", "teach", "train-domain")
WEIGHTS = layout.WEIGHTS / "domain/weights.safetensors"


def trained():
    return phrasemill.load(WEIGHTS.parent)


def knows_the_topics(model):
    nouns = [noun for topic in TOPICS for noun in topic[0].split()]
    cosines = model.similarity(nouns, nouns) - 2 * np.eye(len(nouns))
    return (cosines.argmax(axis=1) // 6 == np.arange(len(nouns)) // 6).all()


@pytest.fixture
def no_hub(domain_workspace, tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(hf_api.api, "endpoint", endpoint)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        change("domain.teacher", "some/teacher")
        yield tmp_path / "hub/models--some--teacher"


def test_the_profile_makes_one_model_and_nothing_that_it_does_not_need():
    assert [path.name for path in layout.MODELS.iterdir()] == ["domain"]
    unused = {"shards", "phrases", "clusters", "perplexity", "supervised-inputs", "pairs"}
    assert not unused & {*read_yaml(layout.DVC_FILE)["stages"], *(p.name for p in Path("data").iterdir())}
    model = phrasemill.load("models/domain")
    assert (model.dimension, knows_the_topics(model), len(model.inventory) > 0) == (DIMENSION, True, True)
    assert model.encode("zzqx").any()
    for page in ("models/domain/README.md", "results/report.html"):
        assert "tiny-teacher" in Path(page).read_text()


def test_the_stages_follow_the_list_of_word_models():
    before = read_yaml(layout.DVC_FILE)
    change("word_models", ["skipgram"])
    with pytest.raises(PhrasemillError, match="phrasemill upgrade"):
        check_up_to_date()
    upgrade()
    assert str(layout.PERPLEXITY) in read_yaml(layout.DVC_FILE)["stages"]["report"]["deps"]
    change("word_models", [])
    assert "removed shards, phrases, clusters" in "".join(upgrade())
    assert read_yaml(layout.DVC_FILE) == before


def test_the_teacher_reads_only_what_is_new_and_a_rerun_gives_the_same_weights(capsys):
    def texts():
        return set(open_dataset(layout.LESSONS, schemas.LESSONS).read()["text"].to_pylist())

    weights, old = WEIGHTS.read_bytes(), texts()
    run("teach")
    run("teach", "train-domain")
    assert f"{len(old):,} of {len(old):,} texts came from the cache" in capsys.readouterr().out
    assert WEIGHTS.read_bytes() == weights
    write_texts("corpus/new.jsonl", 3, 1)
    run("ingest", "parse", "vocabulary", "lessons", "teach")
    assert f"{len(old):,} of {len(texts()):,} texts came from the cache" in capsys.readouterr().out
    assert old < texts()
    assert "a teacher's vectors" in CliRunner().invoke(app, ["cache"]).stdout
    CliRunner().invoke(app, ["cache", "prune", "taught", "--older-than=0"])
    run("teach")
    assert "teach: 0 of" in capsys.readouterr().out


def test_an_edited_teacher_trains_again_from_nothing_of_the_old(capsys):
    run("teach")
    write_teacher(Path("tiny-teacher"), seed=1)
    capsys.readouterr()
    result = retrain(run_all)
    assert "teach: 0 of" in capsys.readouterr().out
    assert not result.release.warm


def test_without_a_teacher_the_corpus_alone_teaches_the_topics():
    change("domain.teacher", None)
    change("training.dimension", 32)
    run(*DOMAIN_STAGES, "package")
    assert (trained().dimension, knows_the_topics(trained())) == (32, True)
    assert "no teacher" in Path("models/domain/README.md").read_text()


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("pairs", "car,gem\ntruck,hill\nring,coast\n"),
        ("pairs", "a,b,same\ncar,gem,yes\ntruck,hill,yes\nring,coast,yes\ncar,truck,no\ngem,ring,no\n"),
        ("synonyms", "id,name\n1,car\n2,truck\n3,ring\n1,gem\n2,hill\n3,coast\n4,shore\n"),
    ],
)
def test_tuning_joins_what_the_user_says_is_the_same(key, text):
    def nearest():
        return (
            trained().similarity(["car", "truck", "ring"], ["gem", "hill", "coast"]).argmax(axis=1).tolist()
        )

    assert nearest() != [0, 1, 2]
    Path("same.csv").write_text(text)
    change(f"domain.{key}", "same.csv")
    change("domain.tune_epochs", 100)
    run("domain-inputs", "train-domain")
    assert nearest() == [0, 1, 2]


def test_a_dictionary_without_synonyms_is_refused_before_any_work():
    Path("names.csv").write_text("id,name\n1,car\n2,truck\n")
    change("domain.synonyms", ["names.csv"])
    with pytest.raises(PhrasemillError, match=r"names\.csv: no two of its texts"):
        run_all()


def test_a_week_of_text_adds_its_words_and_keeps_an_old_index_good():
    write_texts("corpus/new.jsonl", 6, 1, [f"The noisy pump towed the car {n} times." for n in range(9)])
    result = retrain(run_all)
    assert (result.outcome, result.release.start) == ("promoted", "v1")
    old, new = released("domain", "v1"), released("domain")
    assert (new.space, result.release.models["domain"].alignment.overlap > 0.9) == (old.space, True)
    assert "pump" in drift_of("v2")["terms"]["new words"]["commonest"]
    assert (old.unknown_words("pump"), new.unknown_words("pump")) == (["pump"], [])
    texts = ["the golden ring", "rusty truck", "green hill"]
    assert ((old.encode(texts, normalize=True) * new.encode(texts, normalize=True)).sum(axis=1) > 0.98).all()
    assert retrain(no_work).outcome == "unchanged"
    CliRunner().invoke(app, ["rollback", "."], catch_exceptions=False)
    assert released("domain").fingerprint == old.fingerprint


@pytest.mark.usefixtures("no_hub")
def test_without_the_hub_the_profile_and_retrain_fail_before_any_work():
    with pytest.raises(HubUnreachableError, match="some/teacher could not be fetched"):
        run_all()
    change("word_models", ["skipgram"])
    with pytest.raises(HubUnreachableError):
        retrain(no_work)
    assert [release.name for release in store.all_releases()] == ["v1"]


def test_without_the_hub_other_models_are_made_and_the_next_run_tries_again(no_hub, capsys):
    for key, value in {"word_models": ["cbow"], "training.dimension": 8, "cbow.subsample": 0}.items():
        change(key, value)
    change("evaluation.pairs", {"mine": "pairs.csv"})
    run_all()
    assert [path.name for path in layout.MODELS.iterdir()] == ["cbow"]
    for text in (capsys.readouterr().out, Path("results/report.html").read_text()):
        assert "domain was not run: its teacher some/teacher could not be fetched" in " ".join(text.split())

    write_teacher(no_hub / "snapshots" / (revision := "ab" * 20))
    (no_hub / "refs").mkdir()
    (no_hub / "refs/main").write_text(revision)
    run(*DOMAIN_STAGES, "evaluate", "package", "report")
    assert not why_not_run("domain")
    assert "mine" in json.loads(Path("results/metrics.json").read_bytes())["domain"]
    assert load_settings(layout.PARAMS).domain.teacher in Path("models/domain/README.md").read_text()


def test_a_table_that_had_nothing_to_learn_from_says_so(capsys):
    change("domain.teacher", None)
    change("domain.contrast_steps", 0)
    run(*DOMAIN_STAGES, "package")
    assert "its rows are random" in capsys.readouterr().err
    assert "its rows are random" in Path("models/domain/README.md").read_text()

from pathlib import Path

import pytest

from phrasemill.errors import PhrasemillError
from phrasemill.settings import Settings
from phrasemill.settings.file import load_settings, render_settings, resave_as_utf8
from phrasemill.settings.profiles import profile_names, profile_settings


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("cphrase.epoch=2", r"cphrase\.epoch is not a setting \(did you mean epochs\?\)"),
        ("trainig.seed=2", r"trainig is not a setting \(did you mean training\?\)"),
        ("training.dimension=0", r"training\.dimension is 0"),
        ("skipgram.learning_rate=.nan", r"skipgram\.learning_rate"),
        ("training.device=gpu", r"training\.device"),
        ("word_models=[cphrase]", "word_models.*skipgram must be listed"),
        ("word_models=[skipgram, glove]", 'word_models is "glove"'),
        ("cphrase={min_height: 3, max_height: 2}", "cphrase: max_height is below min_height"),
        ("clusters.seed=2", r"clusters\.seed is now always 1"),
        ("extra_seeds=[1]", "extra_seeds"),
        ("cphrase.epochs", "not KEY=VALUE"),
    ],
)
def test_a_bad_setting_is_named(assignment, message):
    with pytest.raises(PhrasemillError, match=message):
        profile_settings("quick-start", [], [assignment])


@pytest.mark.parametrize("profile", profile_names())
def test_written_settings_read_back(tmp_path, profile):
    settings = profile_settings(
        profile,
        ["my corpus/é: #1, [a]*.txt", "no"],
        ["cphrase.subsample=1e-5", "evaluation.pairs={a: b.csv}"],
    )
    (tmp_path / "params.yaml").write_text(render_settings(settings), encoding="utf-8")
    assert load_settings(tmp_path / "params.yaml") == settings
    assert settings.cphrase.subsample == 0.00001


def test_the_checkouts_file_lists_every_setting():
    def keys(text):
        return [line.partition(":")[0] for line in text.splitlines()]

    assert keys((Path(__file__).parents[2] / "params.yaml").read_text()) == keys(render_settings(Settings()))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_as_editors_save_them(tmp_path, encoding):
    path = tmp_path / "params.yaml"
    path.write_bytes("corpus:\r\n  sources: [café]\r\n".encode(encoding))
    assert load_settings(path).corpus.sources == ["café"]
    assert resave_as_utf8(path) == (not encoding.startswith("utf-8"))
    assert "café" in path.read_text(encoding="utf-8")


def test_broken_yaml_names_its_line(tmp_path):
    (tmp_path / "params.yaml").write_text("training:\n  seed: 1\n\tworkers: 2\n")
    with pytest.raises(PhrasemillError, match=r"params\.yaml:3: not valid YAML"):
        load_settings(tmp_path / "params.yaml")

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phrasemill.settings import Settings
from phrasemill.settings.file import load_settings, render_settings
from phrasemill.settings.pinning import pin


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# é\r\nreleases:\r\n  base: null  # mine\r\n", "# é\r\nreleases:\r\n  base: v2    # mine\r\n"),
        ("releases:\n    base:\n    keep: 2\n", "releases:\n    base: v2\n    keep: 2\n"),
        ("releases: {keep: 2, 'base': v1} # mine", "releases: {keep: 2, 'base': v2} # mine\n"),
    ],
)
def test_only_the_value_changes(tmp_path, before, after):
    path = tmp_path / "params.yaml"
    path.write_bytes(before.encode())
    path.chmod(0o600)
    pin(path, "releases.base", "v2")
    assert (path.read_bytes().decode(), path.stat().st_mode & 0o777) == (after, 0o600)


def test_a_block_is_replaced_and_the_comment_after_it_stays(tmp_path):
    path = tmp_path / "params.yaml"
    path.write_text("corpus:\n  quarantine:\n    a: x\n    b: y\n  # mine\n  format: csv\n")
    pin(path, "corpus.quarantine", {"c": "z"})
    assert path.read_text() == "corpus:\n  quarantine: {c: z}\n  format: csv\n# mine\n"


def test_a_missing_key_is_added_and_no_setting_is_lost(tmp_path):
    path = tmp_path / "params.yaml"
    path.write_text("training: {seed: 9}", encoding="utf-16")
    pin(path, "warm_start.release", "v3")
    assert load_settings(path) == Settings(training={"seed": 9}, warm_start={"release": "v3"})


@settings(max_examples=15)
@given(st.lists(st.text(min_size=1, max_size=200), max_size=3))
def test_any_file_name_reads_back(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("pin") / "params.yaml"
    path.write_text(render_settings(Settings()))
    pin(path, "corpus.quarantine", dict.fromkeys(names, "1e5"))
    assert load_settings(path) == Settings(corpus={"quarantine": dict.fromkeys(names, "1e5")})

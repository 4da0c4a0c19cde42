"""What happens to the files that commands write to, and when a write fails."""

import os
import resource
import stat
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from phrasemill.cli.main import main
from phrasemill.cli.outputs import check_output
from phrasemill.errors import PhrasemillError
from phrasemill.model.inventory import Inventory
from phrasemill.model.package import package_model
from phrasemill.storage.files import os_fault, publishing, write_text
from tests.model.toy import save_toy

COMMANDS = {
    "export": ("export model {} --format word2vec", "out.txt"),
    "export parquet": ("export model {} --format parquet", "out.parquet"),
    "export synonyms": ("export model {} --format synonyms --threshold 0.5", "out.txt"),
    "encode": ("encode model terms.txt -o {}", "out.npy"),
    "match": ("match model terms.txt terms.txt -o {}", "out.csv"),
}
every_command = pytest.mark.parametrize(("line", "name"), COMMANDS.values(), ids=COMMANDS)


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_toy(Path("weights"), phrases=[])
    for name in ("model", "other"):
        package_model(Path("weights"), Path(name), Inventory(["civil war"], [9], [1.0]), "# A card\n")
    Path("terms.txt").write_text("civil war\nred car\n" * 20)


@pytest.fixture
def run(monkeypatch):
    """Gives 0, or the message that the command ends with."""

    def run(line):
        monkeypatch.setattr(sys, "argv", ["phrasemill", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code

    return run


@contextmanager
def room_for(size):
    """The system refuses to write past this size, in the way that it does on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@every_command
@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_a_links_target_is_written_and_keeps_its_mode(run, line, name, mode):
    target = Path("served/file")
    write_text(target, "old")
    target.chmod(mode)
    Path(name).symlink_to(target)
    assert run(line.format(name)) == run(line.format(f"plain-{name}")) == 0
    assert Path(name).is_symlink()
    assert target.read_bytes() == Path(f"plain-{name}").read_bytes()
    assert stat.S_IMODE(target.stat().st_mode) == mode


def test_a_link_to_a_file_that_is_still_to_come_is_followed():
    Path("link").symlink_to("file")
    write_text(Path("link"), "new")
    assert Path("file").read_text() == "new"


def test_a_private_file_is_private_while_it_is_written():
    Path("terms.txt").chmod(0o600)
    with publishing(Path("terms.txt")) as partial:
        partial.write_text("new")
        assert stat.S_IMODE(partial.stat().st_mode) == 0o600


def test_a_link_into_dvcs_read_only_cache_is_replaced():
    Path("terms.txt").chmod(0o444)
    Path("link").symlink_to("terms.txt")
    write_text(Path("link"), "new")
    assert Path("link").read_text() == "new" != Path("terms.txt").read_text()


@pytest.mark.parametrize(
    "line", ["export model {} --format word2vec", "match model terms.txt terms.txt -o {}"]
)
@pytest.mark.parametrize("name", ["model/README.md", "model/phrases.json", "other/model.json", "link"])
def test_no_file_of_any_model_is_overwritten(run, line, name):
    Path("link").symlink_to("other/README.md")
    before = Path(name).read_bytes()
    assert ("also an input" if name.startswith("model/") else "one of a model's own files") in run(
        line.format(name)
    )
    assert Path(name).read_bytes() == before


def test_an_export_beside_a_models_files_can_be_repeated(run):
    assert run("export model model/vectors.txt") == run("export model model/vectors.txt") == 0


def test_an_input_is_known_under_any_name(run):
    Path("soft.csv").symlink_to("terms.txt")
    os.link("terms.txt", "hard.csv")
    for name in ("terms.txt", "soft.csv", "hard.csv"):
        assert "also an input" in run(f"match model terms.txt terms.txt -o {name}")
    with pytest.raises(PhrasemillError, match="also an input"):
        check_output(Path("terms.txt"), Path.cwd())


def test_a_file_that_is_piped_in_is_an_input(command):
    with Path("terms.txt").open() as terms:
        arguments = ("match", "model", "-", "other/README.md", "-o", "terms.txt")
        assert "also an input" in command("phrasemill", *arguments, stdin=terms, fails=True)


def test_a_read_only_file_is_left_alone(run):
    Path("terms.txt").chmod(0o444)
    assert "read-only" in run("export model terms.txt")


@every_command
def test_without_room_one_line_names_the_file_and_the_old_one_stays(run, line, name):
    Path(name).write_text("old")
    before = sorted(Path().iterdir())
    with room_for(200):
        message = run(line.format(name))
    assert message == f"error: {name}: File too large; check the path, its permissions and free space"
    assert (Path(name).read_text(), sorted(Path().iterdir())) == ("old", before)


@pytest.mark.parametrize(
    "write", [save_toy, lambda folder: package_model(Path("weights"), folder, Inventory(), "")]
)
def test_without_room_for_weights_their_new_file_is_named(write):
    with pytest.raises(OSError, match="too large") as failure, room_for(2000):
        write(Path("new"))
    assert os_fault(failure.value).place == "new/weights.safetensors"
    assert not Path("new/model.json").exists()

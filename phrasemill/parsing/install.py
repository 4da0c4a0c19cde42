"""The `parser` stage: put the chosen models where workers find them, so that workers download nothing."""

import json
import shutil
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.runtime import environment
from phrasemill.runtime.devices import check_device
from phrasemill.storage.files import file_digest, value_digest, write_json
from phrasemill.workspace import layout

BUNDLED = Path(__file__).parent / "bundled"
RESOURCES = "resources.json"
SPAN_MODEL = Path("en/spans/model.safetensors")
PROCESSORS = "tokenize,pos,constituency"
_DESCRIPTION = "parser.json"
_FORMAT_VERSION = 1
_CHOICES = "set it to bundled, fast, stanza, or a folder as docs/parser.md describes"


def _model_files(folder: Path) -> dict[str, Path]:
    paths = [folder / RESOURCES, *(path for path in (folder / "en").rglob("*") if path.is_file())]
    return {path.relative_to(folder).as_posix(): path for path in sorted(paths) if path.suffix != ".zip"}


def local_folder(models: str) -> Path | None:
    """The folder that `parser.models` names, or None for the published models."""
    if models == "stanza":
        return None
    folder = BUNDLED if models in ("bundled", "fast") else Path(models).expanduser()
    if not (folder / RESOURCES).is_file() or not (folder / "en").is_dir():
        raise PhrasemillError("parser.models", f"{folder} is not a folder with {RESOURCES} and en/", _CHOICES)
    return folder


def models_fingerprint(models: str) -> dict[str, str]:
    folder = local_folder(models)
    return {name: file_digest(path) for name, path in _model_files(folder).items()} if folder else {}


def _download_published() -> Path:
    import stanza
    from stanza.resources.common import DEFAULT_RESOURCES_VERSION

    folder = environment.cache_folder() / "stanza" / str(DEFAULT_RESOURCES_VERSION)
    complete = folder / "complete"
    if not complete.exists():
        try:
            stanza.download("en", str(folder), processors=PROCESSORS, logging_level="WARNING")
        except Exception as error:  # Stanza raises many kinds, its HTTP libraries' among them.
            cause = (
                f"Stanza's published models could not be downloaded ({' '.join(str(error).split())[:300]})"
            )
            remedy = (
                f'check the network and retry; or run stanza.download("en", DIR, processors="{PROCESSORS}") '
                "elsewhere and set parser.models to a copy of DIR; or set it to bundled"
            )
            raise PhrasemillError("parser.models", cause, remedy) from error
        complete.touch()
    return folder


def find_models(models: str) -> Path:
    """A folder of Stanza's layout with the chosen models, downloading the published ones if need be."""
    return local_folder(models) or _download_published()


def models_digest(models: str, folder: Path) -> str:
    files = _model_files(folder)
    return value_digest([models == "fast", {name: file_digest(path) for name, path in files.items()}])


def install_parser(models: str, folder: Path) -> None:
    files = _model_files(find_models(models))
    for name, path in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)
    digest = models_digest(models, folder)
    write_json(folder / _DESCRIPTION, {"version": _FORMAT_VERSION, "digest": digest})


def parser_digest(folder: Path) -> str:
    """Covers the installed weights and the choice of tokenizer."""
    return str(json.loads((folder / _DESCRIPTION).read_bytes())["digest"])


def check_parser_device(device: str) -> None:
    check_device(device, "parser.device")


def run(models: str) -> None:
    install_parser(models, layout.PARSER)

"""The `parser` stage: put the chosen models where workers find them, so that workers download nothing."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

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


def _english(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / RESOURCES).read_bytes())["en"])
    except (KeyError, TypeError, ValueError) as error:
        raise PhrasemillError(
            "parser.models", f"{folder / RESOURCES} lists no English models", _CHOICES
        ) from error


def _resources_in_use(folder: Path) -> bytes:
    """The published list changes whenever any language does, so it is cut to the models that get loaded."""
    english = _english(folder)
    default = english.get("packages", {}).get("default", {})
    chosen = {kind: default[kind] for kind in (*PROCESSORS.split(","), "mwt") if kind in default}
    used: dict[str, Any] = {"packages": {"default": chosen}}
    for kind, name in chosen.items():
        needs = english.get(kind, {}).get(name, {}).get("dependencies", [])
        used.setdefault(kind, {})[name] = {"dependencies": needs}
        for need in needs:
            used.setdefault(need["model"], {})[need["package"]] = {}
    return json.dumps({"en": used}, indent=2, sort_keys=True).encode()


def _model_files(folder: Path) -> dict[str, Path]:
    """Other models of Stanza's may share the folder."""
    used = json.loads(_resources_in_use(folder))["en"]
    paths = [
        folder / SPAN_MODEL,
        *(folder / "en" / kind / f"{name}.pt" for kind in used for name in used[kind]),
    ]
    return {path.relative_to(folder).as_posix(): path for path in sorted(paths) if path.is_file()}


def _file_digests(folder: Path) -> dict[str, str]:
    digests = {name: file_digest(path) for name, path in _model_files(folder).items()}
    return digests | {RESOURCES: hashlib.sha256(_resources(folder)).hexdigest()}


def _resources(folder: Path) -> bytes:
    """A list that comes with a span model is already short, and releases hold its digest."""
    return (folder / RESOURCES).read_bytes() if (folder / SPAN_MODEL).exists() else _resources_in_use(folder)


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
    return _file_digests(folder) if folder else {}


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
    return value_digest([models == "fast", _file_digests(folder)])


def install_parser(models: str, folder: Path) -> None:
    source = find_models(models)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / RESOURCES).write_bytes(_resources(source))
    for name, path in _model_files(source).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)
    digest = models_digest(models, folder)
    write_json(folder / _DESCRIPTION, {"version": _FORMAT_VERSION, "digest": digest})


def parser_digest(folder: Path) -> str:
    """Covers the installed weights and the choice of tokenizer."""
    return str(json.loads((folder / _DESCRIPTION).read_bytes())["digest"])


def check_parser_device(device: str) -> None:
    """A cluster's workers may have a GPU that the driver lacks. They check for themselves."""
    if not environment.beam_runner():
        check_device(device, "parser.device")


def run(models: str) -> None:
    install_parser(models, layout.PARSER)

"""The `fingerprint` stage, which always runs, and runs first.

DVC can only watch the workspace. This stage writes digests of what lies outside it (our code, the corpus,
model files) for the other stages to depend on, and refuses impossible settings before any work.
"""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import phrasemill
from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.peer_checks import check_peers_extra, yardstick_fingerprint
from phrasemill.evaluation.rated_pairs import read_pairs_to_learn
from phrasemill.model.vectors import vector_width
from phrasemill.parsing.install import models_fingerprint
from phrasemill.pipeline.parse_cache import refill_cache
from phrasemill.pipeline.runner import check_runner
from phrasemill.pipeline.stages.ingest import corpus_fingerprint
from phrasemill.runtime.devices import check_device
from phrasemill.settings import Settings
from phrasemill.settings.file import check_inputs_are_safe
from phrasemill.settings.training import TrainingSettings
from phrasemill.storage.files import file_digest, value_digest, write_json
from phrasemill.workspace import layout
from phrasemill.workspace.lineage import start_fingerprint
from phrasemill.workspace.stages import STAGES

_ROOT = Path(phrasemill.__file__).parent.parent
_RESOURCE_SUFFIXES = (".toml", ".css", ".html", ".tsv")


def _module_file(module: str) -> Path | None:
    path = _ROOT.joinpath(*module.split("."))
    files = (
        (path.with_suffix(".py"), path / "__init__.py") if module.partition(".")[0] == "phrasemill" else ()
    )
    return next((file for file in files if file.is_file()), None)


def _mentions(node: ast.AST, folder: Path) -> Iterator[Path | None]:
    if isinstance(node, ast.Import):
        yield from (_module_file(alias.name) for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module:
        yield from (
            _module_file(f"{node.module}.{alias.name}") or _module_file(node.module) for alias in node.names
        )
    elif (
        isinstance(node, ast.Constant)
        and isinstance(node.value, str)
        and node.value.endswith(_RESOURCE_SUFFIXES)
    ):
        yield from (path for path in folder.iterdir() if path.match(node.value))


@cache
def _used_by(file: Path) -> frozenset[Path]:
    nodes = ast.walk(ast.parse(file.read_bytes())) if file.suffix == ".py" else ()
    return frozenset(path for node in nodes for path in _mentions(node, file.parent) if path)


def code_files(module: str) -> set[Path]:
    """The module, everything of ours that it imports, and the data files that those name."""
    found: set[Path] = set()
    pending = set(filter(None, [_module_file(module)]))
    while pending:
        found.add(file := pending.pop())
        pending |= _used_by(file) - found
    return found


def _file_fingerprint(setting: str, name: str | None) -> str | None:
    if not name:
        return None
    if not (path := Path(name).expanduser()).is_file():
        raise PhrasemillError(setting, f"{path} is not a file", "correct it, or take it out")
    return file_digest(path)


def _check_initial_vectors(settings: TrainingSettings) -> None:
    path = settings.initial_vectors
    if path and (width := vector_width(Path(path).expanduser())) != settings.dimension:
        cause = f"it is {settings.dimension}, but the vectors in {path} have {width} dimensions"
        raise PhrasemillError("training.dimension", cause, f"set it to {width}")


def run(settings: Settings) -> None:
    check_inputs_are_safe(settings, Path())
    check_runner()
    check_device(settings.parser.device, "parser.device")
    check_device(settings.training.device, "training.device")
    check_peers_extra(settings)
    fingerprints = {
        "yardstick-files": yardstick_fingerprint(settings),
        "parser-models": models_fingerprint(settings.parser.models),
        "initial-vectors": _file_fingerprint("training.initial_vectors", settings.training.initial_vectors),
        "pair-files": {key: _file_fingerprint(key, name) for key, name in settings.supervised.files.items()},
        "warm-start": start_fingerprint(settings.warm_start),
        "corpus": corpus_fingerprint(settings.corpus),
    }
    _check_initial_vectors(settings.training)
    for name in settings.supervised.pairs.values():
        read_pairs_to_learn(Path(name).expanduser())  # a fault in it should not wait for the parse
    for stage, module in STAGES.items():
        digests = {file.relative_to(_ROOT).as_posix(): file_digest(file) for file in code_files(module)}
        fingerprints[f"code/{stage}"] = value_digest(digests)
    for name, fingerprint in fingerprints.items():
        write_json(layout.FINGERPRINTS / f"{name}.json", fingerprint)
    # DVC deletes `data/parsed` before it runs `parse`, so that stage cannot do this itself.
    if restored := refill_cache(layout.PARSED):
        print(f"fingerprint: put {restored:,} shards of {layout.PARSED} back in the cache")

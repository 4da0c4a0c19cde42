"""Putting our stages into a `dvc.yaml` that may also have the user's stages, options and dependencies."""

import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from phrasemill.errors import PhrasemillError
from phrasemill.settings import Settings
from phrasemill.workspace import layout
from phrasemill.workspace.dvc_file import COMMAND, PLOTS, VERSION, stage_entries
from phrasemill.workspace.stages import STAGES

_ONCE_ALWAYS_RUN = {"benchmarks", "supervised-inputs"}
_REPEATING = ("foreach", "matrix")
_OUR_COMMAND = re.compile(COMMAND + r""" +[\w-]+(?: +(["']?)\$\{(?:item|key)[^}]*\}\1)*""")


def _name(item: Any) -> str:
    """An item with options is a mapping of one key."""
    return str(next(iter(item)) if isinstance(item, Mapping) else item)


def _merged_items(present: list[Any], wanted: list[Any], is_obsolete: Callable[[Any], bool]) -> list[Any]:
    names = set(map(_name, wanted))
    merged = {_name(item): item for item in present if _name(item) in names or not is_obsolete(item)}
    for item in wanted:
        own = merged.setdefault(name := _name(item), item)
        if isinstance(item, Mapping):
            merged[name] = {name: {**(own[name] if isinstance(own, Mapping) else {}), **item[name]}}
    return list(merged.values())


def _merged_command(present: str | list[str], wanted: str) -> str | list[str]:
    """What the user put around the command stays. DVC also takes a list of commands."""
    if isinstance(present, list):
        return [str(_merged_command(command, wanted)) for command in present]
    return _OUR_COMMAND.sub(wanted[wanted.index(COMMAND) :], present)


def _update(stage: Any, wanted: Mapping[str, Any], declared: Collection[str], is_older: bool) -> bool:
    """`declared` is all that the stage may read, whatever the settings."""

    def lies_in(*folders: Path | str) -> Callable[[Any], bool]:
        return lambda item: any(map(Path(_name(item)).is_relative_to, folders))

    is_ours = lies_in(*(layout.OWNED if is_older else [layout.FINGERPRINTS]))
    obsolete = {
        "deps": lambda item: is_ours(item) or _name(item) in declared,
        "params": lambda item: is_older and isinstance(item, str),
        "outs": lies_in(*layout.OWNED),
        "metrics": lies_in(*layout.OWNED),
    }
    new: dict[str, Any] = {"cmd": _merged_command(stage["cmd"], wanted["cmd"])}
    for key, is_obsolete in obsolete.items():
        if key in stage or key in wanted:
            new[key] = _merged_items(stage.get(key) or [], wanted.get(key, []), is_obsolete)
    new |= {key: wanted[key] for key in ["always_changed", *["desc"] * is_older] if key in wanted}
    if "meta" in wanted:
        new["meta"] = {**(stage.get("meta") or {}), **wanted["meta"]}
    changed = {key: value for key, value in new.items() if stage.get(key) != value}
    for key, value in changed.items():
        stage[key] = value
    return bool(changed)


def _follow_fingerprints(stage: Any) -> bool:
    """A stage of the user's may depend on one of version 1's fingerprints, none of which is still written."""
    deps = stage.get("deps") or []
    kept = [dep for dep in deps if layout.FINGERPRINTS not in Path(_name(dep)).parents]
    if kept != deps:
        stage["deps"] = [str(layout.FINGERPRINTS), *kept]
    return bool(kept != deps)


def bring_in_step(document: Any, settings: Settings, is_older: bool) -> list[str]:
    """Change the file's content in place, and say how."""
    if not isinstance(document, dict) or not isinstance(stages := document.setdefault("stages", {}), dict):
        raise PhrasemillError(layout.DVC_FILE, "it holds no stages", "empty it, and run `phrasemill upgrade`")
    added, updated, entries = [], [], stage_entries(settings)
    removed = [name for name in STAGES if name not in entries and COMMAND in str(stages.get(name))]
    for name in removed:
        del stages[name]
    for name, wanted in entries.items():
        declared = list(map(str, STAGES[name].reads)) if name in STAGES else []
        if not (present := stages.get(name)):
            stages[name] = wanted
            added.append(name)
        elif COMMAND not in str((body := present.get("do", present)).get("cmd")):
            cause = f"phrasemill needs the name of your stage {name} for one of its own"
            raise PhrasemillError(layout.DVC_FILE, cause, "rename yours")
        elif any(present.get(key) != wanted.get(key) for key in _REPEATING):
            stages[name] = wanted
            updated.append(name)
        elif _update(body, wanted.get("do", wanted), declared, is_older):
            updated.append(name)
    if is_older:
        document.setdefault("plots", [PLOTS])
        for name in _ONCE_ALWAYS_RUN & entries.keys():
            stages[name].pop("always_changed", None)
        own = [name for name in stages if name not in entries]
        updated += [name for name in own if _follow_fingerprints(stages[name].get("do", stages[name]))]
    done = {"added": added, "updated": updated, "removed": removed}
    changes = [f"{verb} {', '.join(names)}" for verb, names in done.items() if names]
    return changes + [f"the workspace now has version {VERSION}"] * is_older

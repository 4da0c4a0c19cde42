"""`phrasemill cache`: show and prune what is kept between runs."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phrasemill.errors import PhrasemillError
from phrasemill.runtime import environment
from phrasemill.storage.cache_parts import PARTS, part_of

if TYPE_CHECKING:
    from phrasemill.storage.locations import Location

app = typer.Typer()
_commands = typer.Typer(rich_markup_mode=None)
app.add_typer(_commands, name="cache")

_DAY_SECONDS = 86_400


@dataclass
class _Entry:
    part: str
    keys: list[str] = field(default_factory=list)
    size: int = 0
    used: float = 0.0

    @property
    def days_unused(self) -> float:
        return max(time.time() - self.used, 0) / _DAY_SECONDS


def _stores() -> list["Location"]:
    from phrasemill.storage.locations import shared_storage

    return list(dict.fromkeys([environment.cache_folder(), shared_storage(fail_fast=True)]))


def _entries(store: "Location") -> list[_Entry]:
    from phrasemill.storage.locations import files_under, name_below

    entries: dict[str, _Entry] = {}
    for item in files_under(store):
        if found := part_of(key := name_below(store, item.path)):
            entry = entries.setdefault(found[1], _Entry(found[0]))
            entry.keys.append(key)
            entry.size, entry.used = entry.size + item.size, max(entry.used, item.modified)
    return list(entries.values())


def _size(entries: list[_Entry]) -> str:
    size = sum(entry.size for entry in entries)
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


@_commands.callback(invoke_without_command=True)
def show(context: typer.Context) -> None:
    """Show or prune what is kept between runs: parses, a teacher's vectors, checkpoints and downloads."""
    for store in [] if context.invoked_subcommand else _stores():
        entries = _entries(store)
        print(f"{store}: {_size(entries) if entries else 'empty'}")
        if entries:
            print(f"  {'part':<12}{'entries':>9}{'size':>11}{'oldest':>11}  holds")
        for name, part in PARTS.items():
            if own := [entry for entry in entries if entry.part == name]:
                oldest = max(entry.days_unused for entry in own)
                print(f"  {name:<12}{len(own):>9,}{_size(own):>11}{oldest:>6.0f} days  {part.holds}")


@_commands.command()
def prune(
    parts: Annotated[
        list[str] | None, typer.Argument(metavar="[PART]...", help=f"Only these of: {', '.join(PARTS)}.")
    ] = None,
    older_than: Annotated[
        float, typer.Option(metavar="DAYS", min=0, help="Keep what is newer. 0 keeps nothing.")
    ] = 30,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Remove old entries. Downloads stay unless they are named, since their server may have lost them."""
    from phrasemill.storage.locations import remove

    chosen = set(parts or set(PARTS) - {"downloads"})
    if unknown := chosen - set(PARTS):
        raise PhrasemillError(min(unknown), "the cache has no such part", f"use {', '.join(PARTS)}")
    for store in _stores():
        old = [entry for entry in _entries(store) if entry.part in chosen and entry.days_unused >= older_than]
        keys = [key for entry in old for key in entry.keys]
        if not dry_run:
            remove(store / key for key in keys)
            if isinstance(store, Path):
                _remove_emptied_folders(store, keys)
        count = f"{len(old):,} {'entry' if len(old) == 1 else 'entries'}"
        print(f"{store}: {'would remove' if dry_run else 'removed'} {count}, {_size(old)}")


def _remove_emptied_folders(store: Path, keys: list[str]) -> None:
    for folder in sorted({parent for key in keys for parent in Path(key).parents[:-2]}, reverse=True):
        with suppress(OSError):
            (store / folder).rmdir()

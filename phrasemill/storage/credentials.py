"""Passwords and tokens in web addresses. Settings hold `$NAME` in their place, and never the value."""

import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import quote, unquote_plus

from phrasemill.errors import PhrasemillError
from phrasemill.storage.files import publishing

FILE = Path(".dvc/tmp/phrasemill/credentials.json")
"""In a workspace. Git ignores it, and only its owner can read it."""

_VERSION = 1
_VARIABLE = re.compile(r"\$([A-Z_][A-Z0-9_]*)")
_ADDRESS = re.compile(
    r"""(?P<scheme>[a-z][a-z0-9+]+://)
        # What follows a colon and is no port is a password, even with an unescaped `/` or `#` in it.
        (?:(?P<user>[^/?\#:\[]*:(?!\d*(?:[/?\#]|$))[^?]*(?=@[^@/?\#:]+(?::\d+)?(?:/|$)) | [^/?\#]*)@)?
        (?P<place>[^?\#]*) (?:\?(?P<query>[^\#]*))? (?P<fragment>.*)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_SECRET_NAME = re.compile(
    r"token|secret|pass|pw|sig(nature)?$|key|auth(?!ors?$)|credential|session|jwt|^(code|ticket|k|s|t)$", re.I
)
# A query's value stays in the open only if it is made of such words and numbers, as `2026-01` or `heat+pump`.
_PLAIN_PIECE = re.compile(r"[A-Z]?[a-z]{0,15}\d{0,2}|\d{1,8}|[A-Z]{2,3}")


def _is_secret(name: str, value: str) -> bool:
    is_plain = all(map(_PLAIN_PIECE.fullmatch, re.split(r"[\W_]", unquote_plus(value))))
    return not is_plain or bool(_SECRET_NAME.search(name.lower().replace("keyword", "")))


def _replace(address: str, change: Callable[[str, str], str]) -> str:
    """`change` is given each credential or `$NAME`, and the characters that need no escape in its place."""

    def in_query(field: str) -> str:
        name, equals, value = field.partition("=") if "=" in field else ("", "", field)
        is_chosen = value and (_VARIABLE.fullmatch(value) or _is_secret(name, value))
        return name + equals + (change(value, "%+/=:;,@!$'()*?") if is_chosen else value)

    if not (parts := _ADDRESS.fullmatch(address)):
        return address
    user, query = parts["user"], parts["query"]
    if user:
        has_variable = any(map(_VARIABLE.fullmatch, user.split(":", 1)[1:]))
        name, colon, rest = user.partition(":") if has_variable else ("", "", user)
        name = change(name, "%") if _VARIABLE.fullmatch(name) else name
        user = name + colon + change(rest, "%:")
    # Elsewhere a question mark is a wildcard.
    if query and parts["scheme"].lower().startswith("http"):
        query = "&".join(map(in_query, query.split("&")))
    start = parts["scheme"] + (f"{user}@" if user else "") + parts["place"]
    return start + ("" if query is None else f"?{query}") + parts["fragment"]


def masked(address: str) -> str:
    """As a message may show it."""
    return _replace(address, lambda value, _: value if _VARIABLE.fullmatch(value) else "***")


def masked_message(message: str) -> str:
    """For one that quotes what the user typed, such as a wrong option."""
    return re.sub(r"""\w+://[^\s"]*[^\s"':;,\]]""", lambda address: masked(address[0]), message)


def revealed(address: str) -> str:
    """As a request needs it: with each `$NAME` from the environment, or else from the workspace's file."""

    def value_of(text: str, safe: str) -> str:
        if name := _VARIABLE.fullmatch(text):
            text = os.environ.get(name[1]) or _stored(home()).get(name[1], "")
            if not text:
                remedy = "export it, or put the whole address in corpus.sources again"
                raise PhrasemillError(masked(address), f"the variable {name[1]} is not set", remedy)
        return quote(text, safe)

    return _replace(address, value_of)


def set_aside(addresses: list[str], workspace: Path) -> list[str]:
    """The addresses with `$NAME` for each credential, whose value is added to the workspace's file."""
    values = _stored(workspace)
    held, named = len(values), set(_VARIABLE.findall(" ".join(addresses)))

    def name_for(text: str, _: str) -> str:
        if _VARIABLE.fullmatch(text):
            return text
        if text not in values.values():
            taken = {*values, *named, *os.environ}
            names = (f"PHRASEMILL_SECRET_{number}" for number in range(1, len(taken) + 2))
            values[next(name for name in names if name not in taken)] = text
        return "$" + next(name for name, value in values.items() if value == text)

    public = [_replace(address, name_for) for address in addresses]
    if len(values) > held:
        _store(values, workspace)
    return public


def home() -> Path:
    """The current workspace, or the original of the copy that `dvc exp run --temp` works in."""
    original = Path(os.environ.get("DVC_ROOT", ".")).resolve()
    return original if Path.cwd().is_relative_to(original / ".dvc") else Path()


def _stored(workspace: Path) -> dict[str, str]:
    try:
        content = json.loads((workspace / FILE).read_bytes())
        if content["version"] == _VERSION:
            return dict(content["values"])
    except FileNotFoundError:
        return {}
    except (KeyError, TypeError, ValueError):
        pass
    remedy = "delete it, and put the whole addresses in corpus.sources again"
    raise PhrasemillError(workspace / FILE, "it is damaged, or a newer phrasemill wrote it", remedy)


def _store(values: Mapping[str, str], workspace: Path) -> None:
    with publishing(workspace / FILE) as partial:
        partial.touch(mode=0o600)
        partial.write_text(json.dumps({"version": _VERSION, "values": values}, indent=2), encoding="utf-8")

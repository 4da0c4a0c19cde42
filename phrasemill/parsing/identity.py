"""All that decides which tokens, tags and spans a text gets."""

from importlib.metadata import version
from pathlib import Path

from phrasemill.parsing.install import SPAN_MODEL
from phrasemill.runtime.code import code_digest
from phrasemill.runtime.devices import has_bfloat16
from phrasemill.settings.parsing import ParserSettings

Identity = dict[str, object]
"""Each key names its entry as a message would."""

_HEAD_RULES = "text.heads"
# The parser imports these, but they cannot change a parse. Heads can be found again without one.
_BESIDE_THE_POINT = (_HEAD_RULES, "errors", "parsing.install", "runtime", "settings", "storage")


def parser_identity(folder: Path, digest: str, settings: ParserSettings) -> Identity:
    """`digest` is that of the models in `folder`. This machine's processor decides the precision."""
    wants_bfloat16 = settings.bfloat16 and settings.device == "cpu" and (folder / SPAN_MODEL).exists()
    options = settings.model_dump(exclude={"models", "device", "bfloat16"})
    return {
        "the parser's models": digest,
        "the code that tokenises and parses": code_digest(
            "phrasemill.parsing.parser", without=_BESIDE_THE_POINT
        ),
        "Stanza's version": version("stanza").split(".")[:2],
        "the precision": "bfloat16" if wants_bfloat16 and has_bfloat16() else "float32",
        **{f"parser.{name}": value for name, value in options.items()},
    }


def head_rules_digest() -> str:
    return code_digest(f"phrasemill.{_HEAD_RULES}")

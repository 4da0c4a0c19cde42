"""All that decides which tokens, tags and spans a text gets."""

from importlib.metadata import version
from pathlib import Path

from phrasemill.parsing.install import SPAN_MODEL
from phrasemill.runtime.code import code_digest
from phrasemill.runtime.devices import offers_int8
from phrasemill.settings.parsing import ParserSettings

Identity = dict[str, object]
"""Each key names its entry as a message would."""

_HEAD_RULES = "text.heads"
# The second makes the rows, and sets aside the documents that crash the first.
_PARSING_CODE = ("phrasemill.parsing.parser", "phrasemill.pipeline.process_parser")
# Those import these, but they cannot change a cached row. Heads can be found again without a parse.
_BESIDE_THE_POINT = (
    _HEAD_RULES,
    "datasets",
    "errors",
    "parsing.install",
    "pipeline.parse_cache",
    "runtime",
    "settings",
    "storage",
)


def parser_identity(folder: Path, digest: str, settings: ParserSettings) -> Identity:
    """`digest` is that of the models in `folder`. This machine's processor decides the precision."""
    is_int8 = settings.int8 and offers_int8(settings.device) and (folder / SPAN_MODEL).exists()
    options = settings.model_dump(exclude={"models", "device", "int8"})
    return {
        "the parser's models": digest,
        "the code that tokenises and parses": code_digest(*_PARSING_CODE, without=_BESIDE_THE_POINT),
        "Stanza's version": version("stanza").split(".")[:2],
        "the precision": "int8" if is_int8 else "float32",
        **{f"parser.{name}": value for name, value in options.items()},
    }


def head_rules_digest() -> str:
    return code_digest(f"phrasemill.{_HEAD_RULES}")

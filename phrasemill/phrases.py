"""The parser, for callers who want its tags and heads in their queries."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from phrasemill.model.queries import Phrase, as_list
from phrasemill.model.tagger import given_head
from phrasemill.text.tokenizer import tokenize

if TYPE_CHECKING:
    from phrasemill.parsing.parser import Parser


@lru_cache(maxsize=1)
def _parser(models: str) -> "Parser":
    from phrasemill.parsing.install import find_models
    from phrasemill.parsing.parser import load_parser
    from phrasemill.settings.parsing import ParserSettings

    return load_parser(find_models(models), ParserSettings(models=models))


def parse_phrases(texts: Iterable[str], models: str = "bundled") -> list[Phrase]:
    """Each text as one phrase, with the parser's tags and head. This needs the `train` extra.

    `models` is as `parser.models`.
    """
    if isinstance(texts, str):
        raise TypeError("texts is a list, as in parse_phrases(['a red car'])")
    token_lists = list(map(tokenize, as_list(texts)))
    trees = iter(_parser(models).parse_tokens([tokens for tokens in token_lists if tokens]))
    parsed = (next(trees) if tokens else None for tokens in token_lists)
    return [Phrase(tree.tokens, tree.tags, given_head(tree)) if tree else Phrase([]) for tree in parsed]

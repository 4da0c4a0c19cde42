"""The keys of another tool's vector file, which keep their case and may be phrases."""

import re
from collections.abc import Sequence
from functools import cached_property

from phrasemill.text.normalization import normalize
from phrasemill.text.vocabulary import Vocabulary

_JOINT = re.compile(r"(?<=[^_])_(?=[^_])")
_MOST_TOKENS = 12


def spaced(key: str) -> str:
    """`Hong Kong` for `Hong_Kong`."""
    return key if key.isascii() and key.isalnum() else _JOINT.sub(" ", normalize(key))


class FileKeys(Vocabulary):
    """`words` are spelt as in the file. A text gets its own spelling's row, or else the first of any case."""

    @cached_property
    def keys(self) -> Sequence[str]:
        return [spaced(word).lower() for word in self.words]

    @cached_property
    def rows_by_key(self) -> dict[str, int]:
        rows: dict[str, int] = {}
        for row, key in enumerate(self.keys):
            rows.setdefault(key, row)
        return rows

    @cached_property
    def _first_words(self) -> set[str]:
        return {key.partition(" ")[0] for key in self.keys if " " in key}

    def opens_phrase(self, word: str) -> bool:
        return word.lower() in self._first_words

    def row(self, text: str) -> int:
        """-1 if the file has no key for the whole of `text`."""
        row = self._row_as_spelt(text)
        return self.rows_by_key.get(spaced(text).lower(), -1) if row is None else row

    def _row_as_spelt(self, text: str) -> int | None:
        row = self.index.get(text)
        if row is None and not (text.isascii() and text.isalnum()):
            row = self.index.get(normalize(text).replace(" ", "_"))
        return row

    def joined(self, tokens: Sequence[str], text: str) -> list[str]:
        """The tokens of the normalised `text`, with the longest runs that are keys made one."""
        starts, position = [], 0
        for token in tokens:
            position += text.startswith(" ", position)
            starts.append(position)
            position += len(token)
        found, first = [], 0
        while first < len(tokens):
            last = min(first + _MOST_TOKENS, len(tokens)) - 1
            while True:
                run = text[starts[first] : starts[last] + len(tokens[last])]
                if last == first or self._is_key(run, tokens[first : last + 1]):
                    break
                last -= 1
            found.append(run)
            first = last + 1
        return found

    def _is_key(self, run: str, tokens: Sequence[str]) -> bool:
        # Files made from crawls have keys such as `war.`, which are no reason to read a sentence's end so.
        if not (tokens[0][-1].isalnum() or len(tokens[0]) > 1) or not any(map(str.isalnum, tokens[-1])):
            return False
        if (row := self.row(run)) < 0:
            return False
        # The title `The_Wall` is not what `the wall` means, unless its words have no rows of their own.
        is_title = " " in run and run.islower() and not self.words[row].islower()
        return not is_title or any(self.row(token) < 0 for token in tokens)

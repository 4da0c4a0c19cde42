"""The ways in which a parsed sentence shows two terms to be the same, siblings, or a kind and its member."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from phrasemill.model.relations import ADJACENT, ALIAS, APPOSED, BROADER, COORDINATED
from phrasemill.text.heads import NOUN_TAGS

Span = tuple[int, int]
Found = tuple[str, str, str]
"""Two terms and their relation."""

_NOMINAL = NOUN_TAGS | {"JJ", "JJR", "JJS", "FW"}
_IN_NAME = _NOMINAL | {"CD", "HYPH", "POS", "AFX"}
_OPENING_TAGS = frozenset(["DT", "PDT", "PRP$", "``", "''"])
_CLOSING_TAGS = frozenset(["``", "''"])
_LONGEST_CONJUNCT = 8
_FARTHEST_CONJUNCT = 6

_OFTEN = r"(?:(?:also|sometimes|often|commonly|formerly|previously|otherwise|better|more|now|simply) )"
_KINDS = r"(?:type|form|kind)s?"
_CALLED = r"(?:known as|called|termed|referred to as)"
# Each cue stands between two terms, and is matched on the tokens joined by spaces.
_CUES = {
    "alias": rf"(?:[,(] )?(?:(?:which )?(?:is |are )?{_OFTEN}+{_CALLED}|aka|a\.k\.a\.)|\( or",
    "wider": r"(?:[,(] )?(?:such as|including|especially|e\.g\.(?: ,)?|for example ,)",
    "narrower": rf"(?:, )?(?:and|or) other|(?:is|are|,) (?:an? )?(?:\w+ )?{_KINDS} of|(?:is|,) an?",
    "against": r"versus|vs\.?|/|(?:rather )?than|instead of|compared (?:with|to)|but not",
    "bracket": r"\(",
    "gloss": ", or",
}
_CUE = re.compile(f" (?:{'|'.join(f'(?P<{name}>{cue})' for name, cue in _CUES.items())})(?= )")


class Patterns:
    """One sentence: its lower-cased tokens, its tags, and the spans of its constituents in pre-order."""

    def __init__(self, words: Sequence[str], tags: Sequence[str], nodes: Sequence[Span]) -> None:
        self._words, self._tags, self._nodes = words, tags, nodes
        self._joins_names: set[int] = set()  # conjunctions between two names of one thing

    def relations(self) -> set[Found]:
        found = [*self._cued(), *self._coordinated(), *self._adjacent()]
        return {
            (second, first, relation)
            if relation == COORDINATED and second < first
            else (first, second, relation)
            for first, second, relation in found
            if first and second and first != second
        }

    def _text(self, span: Span) -> str:
        return " ".join(self._words[span[0] : span[1]])

    def _word(self, place: int) -> str:
        return self._words[place] if 0 <= place < len(self._words) else ""

    def _is_in_name(self, place: int) -> bool:
        return self._tags[place] in _IN_NAME or "-" in (self._word(place - 1), self._word(place + 1))

    def _name_before(self, end: int) -> Span:
        while end and self._tags[end - 1] in _CLOSING_TAGS:
            end -= 1
        start = end
        while start and self._is_in_name(start - 1):
            start -= 1
        return start, end

    def _name_after(self, start: int) -> Span:
        while start < len(self._tags) and self._tags[start] in _OPENING_TAGS:
            start += 1
        end = start
        while end < len(self._tags) and self._is_in_name(end):
            end += 1
        return start, end

    def _with_owner(self, name: Span) -> Span:
        """`inflammation of the liver` for its `liver`."""
        start = name[0] - (name[0] > 0 and self._tags[name[0] - 1] == "DT")
        return (self._name_before(start - 1)[0], name[1]) if self._word(start - 1) == "of" else name

    def _listed_after(self, name: Span) -> Iterator[Span]:
        """`name`, and those that commas and conjunctions join to it."""
        while name[0] < name[1]:
            yield name
            start = name[1] + (self._word(name[1]) == ",")
            start += self._word(start) in ("and", "or")
            name = self._name_after(start) if start > name[1] else (0, 0)

    def _cued(self) -> Iterator[Found]:
        text = " ".join(self._words)
        for cue in _CUE.finditer(text):
            start = text.count(" ", 0, cue.start()) + 1
            left, right = self._name_before(start), self._name_after(start + cue[0].count(" "))
            if left[0] == left[1] or right[0] == right[1]:
                continue
            if cue["alias"]:
                yield from self._aliases(left, right)
            elif cue["wider"]:
                for member in self._listed_after(right):
                    yield from self._members(left, member)
            elif cue["narrower"]:
                yield from self._members(right, left)
            elif cue["against"]:
                yield from self._siblings(left, right)
            elif self._is_aside(left, right, ")" if cue["bracket"] else ","):
                self._joins_names.add(start + 1)
                if not self._ends_a_description(name := self._with_owner(left)):
                    yield self._text(name), self._text(right), APPOSED

    def _is_aside(self, left: Span, right: Span, closing: str) -> bool:
        """In `fever, cough, or pain,` the `or` ends a list."""
        return self._word(right[1]) == closing and not (closing == "," and self._word(left[0] - 1) == ",")

    def _ends_a_description(self, name: Span) -> bool:
        """`fluid in the brain (hydrocephalus)` and `reduced vision (amblyopia)` rename more than a name."""
        before = name[0] - 1 - (name[0] > 0 and self._tags[name[0] - 1] == "DT")
        return before >= 0 and self._tags[before] in ("IN", "TO", "VBN", "VBG", "RB")

    def _aliases(self, left: Span, right: Span) -> Iterator[Found]:
        names = [right]
        self._joins_names.add(right[0] - 1)
        if self._word(right[1]) == "or":
            self._joins_names.add(right[1])
            names.append(self._name_after(right[1] + 1))
        for name in names:
            if self._word(name[1]) != "of":
                yield self._text(self._with_owner(left)), self._text(name), ALIAS

    def _members(self, kind: Span, member: Span) -> Iterator[Found]:
        if "of" not in (self._word(member[1]), self._word(member[0] - 1)):
            yield self._text(kind), self._text(member), BROADER
            yield self._words[kind[1] - 1], self._text(member), BROADER

    def _coordinated(self) -> Iterator[Found]:
        parents = {
            next((node for node in reversed(self._nodes) if node[0] <= place < node[1]), (0, 0))
            for place, tag in enumerate(self._tags)
            if tag == "CC" and place not in self._joins_names
        }
        for parent in parents:
            conjuncts = [
                span for span in self._conjuncts(parent) if 0 < span[1] - span[0] <= _LONGEST_CONJUNCT
            ]
            for number, first in enumerate(conjuncts, 1):
                for second in conjuncts[number : number + _FARTHEST_CONJUNCT]:
                    yield from self._siblings(first, second)

    def _conjuncts(self, parent: Span) -> Iterator[Span]:
        """What lies between the node's own commas and conjunctions, less determiners and any bracket."""
        inner = [
            node for node in self._nodes if parent[0] <= node[0] and node[1] <= parent[1] and node != parent
        ]
        cuts = [
            place
            for place in range(*parent)
            if self._tags[place] in ("CC", ",", ":") and not any(start <= place < end for start, end in inner)
        ]
        for before, end in pairwise([parent[0] - 1, *cuts, parent[1]]):
            start = next((at for at in range(before + 1, end) if self._tags[at] not in _OPENING_TAGS), end)
            yield start, next((at for at in range(start, end) if self._words[at] == "("), end)

    def _siblings(self, first: Span, second: Span) -> Iterator[Found]:
        """Also the words that stand in the same place, as in `left and right arms`."""
        yield self._text(first), self._text(second), COORDINATED
        (start, end), (other_start, other_end) = first, second
        while (
            start < end - 1 and other_start < other_end - 1 and self._words[start] == self._words[other_start]
        ):
            start, other_start = start + 1, other_start + 1
        while (
            start < end - 1
            and other_start < other_end - 1
            and self._words[end - 1] == self._words[other_end - 1]
        ):
            end, other_end = end - 1, other_end - 1
        for one, other in ((start, other_start), (end - 1, other_end - 1)):
            if self._tags[one][:2] == self._tags[other][:2]:
                yield self._words[one], self._words[other], COORDINATED

    def _adjacent(self) -> Iterator[Found]:
        places = [place for place, word in enumerate(self._words) if word != "-"]
        for first, second in pairwise(places):
            if self._tags[first] in _NOMINAL and self._tags[second] in _NOMINAL:
                yield self._words[first], self._words[second], ADJACENT

"""Which words of a parse are functions, and what they apply to. Training and composition share these rules.

Sentences come end to end in arrays with an entry for each token, and positions count through all of them.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from phrasemill.runtime.compiled import compiled
from phrasemill.text.heads import NOUN_TAGS

Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

NONE = -1
COLUMNS = ["tokens", "tags", "constituents"]

_VERB_TAGS = frozenset(["VB", "VBD", "VBG", "VBN", "VBP", "VBZ"])
_ADJECTIVE_TAGS = frozenset(["JJ", "JJR", "JJS"])
_BE = frozenset(["be", "am", "is", "are", "was", "were", "been", "being", "'m", "'re", "'s"])
_AUXILIARIES = _BE | {"have", "has", "had", "having", "'ve", "'d", "do", "does", "did"}
_LONGEST_VERB_CHAIN = 4  # "will have been being"


class Role(IntEnum):
    """What a token's phrase is to its governor. The function is the governor, or else the modifier."""

    ADDED = 0
    MODIFIER = 1
    SUBJECT = 2
    OBJECT = 3
    OF_PREPOSITION = 4


@dataclass(frozen=True)
class Relations:
    words: Integers  # vocabulary codes, or NONE
    sentences: Integers
    governors: Integers  # NONE for a sentence's head
    roles: Integers
    is_noun: Flags
    is_content: Flags


class _Strings:
    """A column of strings, in which each distinct one is looked at once."""

    def __init__(self, array: pa.Array) -> None:
        coded = array.dictionary_encode()
        self.distinct: list[str] = coded.dictionary.to_pylist()
        self.codes: Integers = coded.indices.to_numpy().astype(np.int64)

    def among(self, wanted: Collection[str]) -> Flags:
        return np.array([string in wanted for string in self.distinct], bool)[self.codes]


def find_relations(table: pa.Table, index: Mapping[str, int]) -> Relations:
    """`table` has the COLUMNS of `data/parsed`."""
    tokens, tags, constituents = (table[column].combine_chunks() for column in COLUMNS)
    lengths = pc.list_value_length(tokens).to_numpy().astype(np.int64)
    forms, tagged = _Strings(pc.utf8_lower(tokens.flatten())), _Strings(tags.flatten())
    nodes, labels = constituents.flatten(), _Strings(constituents.flatten().field("label"))
    offsets = np.repeat(lengths.cumsum() - lengths, pc.list_value_length(constituents).to_numpy())
    starts, ends, heads = (nodes.field(name).to_numpy() + offsets for name in ("start", "end", "head"))
    governors, parents, own = _attach(starts, ends, heads, int(lengths.sum()))

    def labelled(node_numbers: Integers, *wanted: str) -> Flags:
        return np.append(labels.among(wanted), False)[node_numbers]

    def governed_by(flags: Flags) -> Flags:
        return np.append(flags, False)[governors]

    is_noun, is_verb, is_be = tagged.among(NOUN_TAGS), tagged.among(_VERB_TAGS), forms.among(_BE)
    is_be &= is_verb
    is_nominal, comes_first = labelled(own, "NP"), np.arange(len(governors)) < governors
    may_be_auxiliary = (is_verb & forms.among(_AUXILIARIES)) | tagged.among(["MD", "TO"])
    follows_auxiliary = labelled(own, "VP") & labelled(parents, "VP", "SQ") & governed_by(may_be_auxiliary)
    is_passive = follows_auxiliary & tagged.among(["VBN"]) & governed_by(is_be)

    roles = np.full(len(governors), Role.ADDED, np.int64)
    modifies = tagged.among(_ADJECTIVE_TAGS | {"DT", "PRP$"}) & labelled(parents, "NP", "NML", "NX")
    roles[modifies & comes_first & governed_by(is_noun)] = Role.MODIFIER
    roles[is_nominal & labelled(parents, "PP") & governed_by(tagged.among(["IN", "TO"]))] = (
        Role.OF_PREPOSITION
    )
    roles[is_nominal & labelled(parents, "VP") & ~comes_first & governed_by(is_verb & ~is_be)] = Role.OBJECT

    # The head rules make an auxiliary the head of its clause, but the subject belongs to the main verb.
    main_verbs = np.arange(len(governors))
    chained = np.flatnonzero(follows_auxiliary)[::-1]
    main_verbs[governors[chained]] = chained
    for _ in range(_LONGEST_VERB_CHAIN):
        main_verbs = main_verbs[main_verbs]
    subjects = np.flatnonzero(is_nominal & labelled(parents, "S") & comes_first)
    subjects = subjects[(is_verb & ~is_be)[main_verbs[governors[subjects]]]]
    governors[subjects] = main_verbs[governors[subjects]]
    roles[subjects] = np.where(is_passive[governors[subjects]], Role.OBJECT, Role.SUBJECT)

    is_auxiliary = main_verbs != np.arange(len(governors))
    is_content = is_noun | is_verb | tagged.among(_ADJECTIVE_TAGS | {"RB", "RBR", "RBS"})
    is_content &= ~(is_be | is_auxiliary)
    words = np.array([index.get(form, NONE) for form in forms.distinct], np.int64)[forms.codes]
    sentences = np.repeat(np.arange(len(lengths)), lengths)
    return Relations(words, sentences, governors, roles, is_noun, is_content)


@compiled
def _attach(
    starts: Integers, ends: Integers, heads: Integers, size: int
) -> tuple[Integers, Integers, Integers]:
    """For each token: its governor, the constituent that joins the two, and the largest that it heads."""
    governors, parents, own = np.full(size, NONE), np.full(size, NONE), np.full(size, NONE)
    for node in range(len(heads)):  # parents come first, so the lowest constituent has the last word
        if own[heads[node]] == NONE:
            own[heads[node]] = node
        for position in range(starts[node], ends[node]):
            if position != heads[node]:
                governors[position], parents[position] = heads[node], node
    return governors, parents, own


def applications(relations: Relations) -> tuple[Integers, Integers, Integers]:
    """Each use of a known function on a known noun: the function's position, the noun's, and the role."""
    dependents = np.flatnonzero(relations.roles != Role.ADDED)
    governors, roles = relations.governors[dependents], relations.roles[dependents]
    functions = np.where(roles == Role.MODIFIER, dependents, governors)
    nouns = np.where(roles == Role.MODIFIER, governors, dependents)
    usable = relations.is_noun[nouns] & (relations.words[functions] >= 0) & (relations.words[nouns] >= 0)
    return functions[usable], nouns[usable], roles[usable]

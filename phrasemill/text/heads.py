"""Head words of constituents, after the rules in Collins (1999), Appendix A, extended to the newer labels."""

from collections.abc import Sequence

PUNCTUATION_TAGS = frozenset([",", ".", ":", "``", "''", "-LRB-", "-RRB-", "HYPH", "NFP"])
NOUN_TAGS = frozenset(["NN", "NNS", "NNP", "NNPS"])

_LEFT, _RIGHT = False, True
_Rule = tuple[bool, frozenset[str]]


def _in_turn(from_right: bool, labels: str) -> list[_Rule]:
    """Look for each label in turn; `A|B` takes whichever comes first."""
    return [(from_right, frozenset(choice.split("|"))) for choice in labels.split()]


# The possessive marker never heads a phrase here: FCT wants the word that carries the meaning.
_NOMINAL = [
    *_in_turn(_RIGHT, "NN|NNP|NNPS|NNS|NX|NML|JJR"),
    *_in_turn(_LEFT, "NP|WHNP"),
    *_in_turn(_RIGHT, "$|ADJP|PRN CD JJ|JJS|RB|QP PRP|EX|WP|WDT|DT|VBG|FW"),
]
_FINITE = "VBZ|VBD|VBP|VB|MD"
_RULES: dict[str, list[_Rule]] = {
    "ADJP": _in_turn(_LEFT, "NNS QP NN $ JJ VBN VBG ADJP JJR ADVP NP JJS DT FW RBR RBS SBAR RB"),
    "ADVP": _in_turn(_RIGHT, "RB RBR RBS FW ADVP TO CD JJR JJ IN NP JJS NN"),
    "CONJP": _in_turn(_RIGHT, "CC RB IN"),
    "FRAG": _in_turn(_RIGHT, "VP S NP"),
    "INTJ": _in_turn(_LEFT, "UH INTJ"),
    "LST": _in_turn(_RIGHT, "LS"),
    "NAC": _in_turn(_LEFT, "NN NNS NNP NNPS NP NAC EX $ CD QP PRP VBG JJ JJS JJR ADJP FW"),
    "NML": _NOMINAL,
    "NP": _NOMINAL,
    "NX": _NOMINAL,
    "PP": _in_turn(_RIGHT, "IN TO VBG VBN RP FW PP"),
    "PRN": _in_turn(_LEFT, "VP|S|NP|PP|SBAR"),
    "PRT": _in_turn(_RIGHT, "RP"),
    "QP": _in_turn(_LEFT, "$ NNS NN CD JJ RB DT IN QP JJR JJS"),
    "RRC": _in_turn(_RIGHT, "VP NP ADVP ADJP PP"),
    "S": _in_turn(_LEFT, "TO VP S SBAR ADJP UCP NP"),
    "SBAR": _in_turn(_LEFT, "WHNP WHPP WHADVP WHADJP IN DT S SQ SINV SBAR FRAG"),
    "SBARQ": _in_turn(_LEFT, "SQ S SINV SBARQ FRAG"),
    "SINV": _in_turn(_LEFT, f"{_FINITE} VP S SINV ADJP NP"),
    "SQ": _in_turn(_LEFT, f"{_FINITE} VP SQ"),
    "UCP": _in_turn(_RIGHT, "NP|NML|NN|NNS"),
    "VP": _in_turn(_LEFT, "TO VBD VBN MD VBZ VB VBG VBP VP ADJP NN NNS NP"),
    "WHADJP": _in_turn(_LEFT, "WRB JJ ADJP"),
    "WHADVP": _in_turn(_RIGHT, "WRB"),
    "WHNP": _NOMINAL,
    "WHPP": _in_turn(_RIGHT, "IN TO FW"),
    "X": _in_turn(_RIGHT, "S VP NP"),
}
_OTHER_LABELS = _in_turn(_LEFT, "S VP NP")


def head_child(label: str, children: Sequence[str]) -> int:
    """The index of the head among a phrase's children, given their labels and tags."""
    rules = _RULES.get(label, _OTHER_LABELS)
    forwards = range(len(children))
    for from_right, wanted in rules:
        if not wanted.isdisjoint(children):
            found = next(i for i in (forwards[::-1] if from_right else forwards) if children[i] in wanted)
            coordinated = found >= 2 and children[found - 1] == "CC"
            return found - 2 if coordinated and children[found - 2] not in PUNCTUATION_TAGS else found
    order = forwards[::-1] if rules[0][0] else forwards
    return next((i for i in order if children[i] not in PUNCTUATION_TAGS), order[0])


def head_of_flat_phrase(tags: Sequence[str]) -> int:
    """A head without a parse: the last noun before any preposition, else the last word."""
    last_noun = None
    for position, tag in enumerate(tags):
        if tag in ("IN", "TO") and last_noun is not None:
            break
        if tag in NOUN_TAGS:
            last_noun = position
    return len(tags) - 1 if last_noun is None else last_noun

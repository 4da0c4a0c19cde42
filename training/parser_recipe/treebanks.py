"""The open treebanks, split and brought to one set of conventions."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.parsing.spans.model import QUOTE_TAG
from phrasemill.storage.files import write_json, write_text
from phrasemill.text.brackets import format_tree, read_trees
from phrasemill.text.features import TAGS
from phrasemill.text.normalization import normalize
from phrasemill.text.trees import Sentence, with_heads
from phrasemill.training.parser_recipe.settings import TreebankSettings
from phrasemill.training.parser_recipe.sources import Files, treebank_files

_LABELS = re.compile(
    r"(WH)?(NP|PP|ADJP|ADVP)|VP|S|SBAR|SBARQ|SINV|SQ|NML|NAC|NX|QP|PRN|PRT|UCP|FRAG|INTJ|LST|CONJP|RRC|X"
)
_RARE_TAGS = ("XX", "GW")
_TAG_SPELLINGS = {
    "``": QUOTE_TAG,
    "''": QUOTE_TAG,
    "'": QUOTE_TAG,
    "PRO$": "PRP$",
    "BES": "VBZ",
    "HVS": "VBZ",
}
_KNOWN_TAGS = frozenset([*TAGS, *_RARE_TAGS, QUOTE_TAG])

Paragraph = tuple[str, list[Sentence]]
"""Raw text and its sentences."""


def harmonize(sentence: Sentence) -> Sentence:
    """Keep Penn's tags and phrase labels only: no REF, EDITED or HEADING."""
    tags = [_TAG_SPELLINGS.get(tag, tag) for tag in sentence.tags]
    spans = dict.fromkeys(c[:3] for c in sentence.constituents if _LABELS.fullmatch(c.label))
    return with_heads(sentence.tokens, [tag if tag in _KNOWN_TAGS else "XX" for tag in tags], spans)


def load_trees(path: Path) -> list[Sentence]:
    with path.open(encoding="utf-8") as lines:
        return list(read_trees(lines))


def read_conllu(text: str) -> Iterator[Paragraph]:
    raw = ""
    sentences: list[Sentence] = []
    for block in filter(str.strip, text.split("\n\n")):
        if sentences and re.search(r"^# new(par|doc)\b", block, re.MULTILINE):
            yield raw.strip(), sentences
            raw, sentences = "", []
        rows = [line.split("\t") for line in block.split("\n") if line.partition("\t")[0].isdecimal()]
        words = [(token, row[4]) for row in rows if (token := normalize(row[1]).replace(" ", ""))]
        written = re.search(r"^# text = (.*)", block, re.MULTILINE)
        # A few words are spelt differently in the text line; those sentences cannot teach a tokenizer.
        if written and "".join(normalize(written[1]).split()) == "".join(token for token, _ in words):
            raw += f" {normalize(written[1])}"
            sentences.append(Sentence([token for token, _ in words], [tag for _, tag in words], []))
    if sentences:
        yield raw.strip(), sentences


def _documents(files: Files, suffix: str) -> dict[str, str]:
    return {Path(name).stem: text for name, text in files.items() if name.endswith(suffix)}


def _named(files: Files, name: str) -> str:
    return next(text for path, text in files.items() if Path(path).name == name)


def _write_trees(path: Path, sentences: Iterable[Sentence]) -> None:
    write_text(path, "".join(f"{format_tree(harmonize(sentence))}\n" for sentence in sentences))


def _write_documents(path: Path, documents: dict[str, str], names: Iterable[str]) -> None:
    _write_trees(path, (tree for name in sorted(names) for tree in read_trees(documents[name].split("\n"))))


def _write_paragraphs(path: Path, paragraphs: Iterable[Paragraph]) -> None:
    write_json(path, [[raw, [sentence.tokens for sentence in sentences]] for raw, sentences in paragraphs])


def prepare_masc(settings: TreebankSettings, folder: Path) -> None:
    # The Wall Street Journal files are also part of the Penn Treebank, which is not open.
    masc = {
        n: text for n, text in _documents(treebank_files("masc"), ".mrg").items() if not n.startswith("wsj_")
    }
    held_out = {*settings.masc_dev, *settings.masc_test}
    if missing := held_out - set(masc):
        raise PhrasemillError("treebanks", f"MASC has no document {min(missing)}", "correct params.yaml")
    for split, names in (
        ("train", set(masc) - held_out),
        ("dev", settings.masc_dev),
        ("test", settings.masc_test),
    ):
        _write_documents(folder / f"masc-{split}.trees", masc, names)


def prepare_gum(settings: TreebankSettings, folder: Path) -> None:
    files = treebank_files("gum")
    trees, conllu = _documents(files, ".ptb"), _documents(files, ".conllu")
    sections = {part.split()[0]: part for part in _named(files, "splits.md").split("\n## ")[1:]}
    for split in ("train", "dev", "test"):
        listed = re.findall(r"GUM_\w+", sections[split])
        names = [name for name in listed if name.split("_")[1] in settings.gum_genres]
        _write_documents(folder / f"gum-{split}.trees", trees, names)
        _write_paragraphs(
            folder / f"gum-{split}.json", (p for name in names for p in read_conllu(conllu[name]))
        )


def prepare_treebanks(settings: TreebankSettings, folder: Path) -> None:
    prepare_masc(settings, folder)
    prepare_gum(settings, folder)

    craft = treebank_files("craft")
    names = _named(craft, "craft-ids-train.txt").split()
    _write_documents(folder / "craft-train.trees", _documents(craft, ".tree"), names)

    # EWT has tokens and tags, but no constituents.
    ewt = list(read_conllu(_named(treebank_files("ewt"), "en_ewt-ud-train.conllu")))
    _write_trees(folder / "ewt-train.trees", (sentence for _, sentences in ewt for sentence in sentences))

"""The one cleaning step, which every document of every format goes through."""

import re

from phrasemill.pipeline.readers import repairs
from phrasemill.pipeline.readers.conventions import token_line
from phrasemill.pipeline.readers.formats import Format
from phrasemill.pipeline.readers.records import Document, Input
from phrasemill.pipeline.readers.wrapping import unwrap

_WORD_OUTSIDE_ASCII = re.compile(r"(?<= )[!-'*-~]*+[^\x00-\x7f][^ ()]*+(?=\))")


def cleaned(document: Document, read_as: Format, source: Input) -> Document:
    """Given tokens and trees keep their shape, so only their characters are mended."""
    text, counts = document.text, source.tally.counts

    def mended_leaf(leaf: re.Match[str]) -> str:
        return "".join(repairs.mend_encoding(leaf[0], counts).split()) or leaf[0]

    if document.form == "trees":
        text = text if text.isascii() else _WORD_OUTSIDE_ASCII.sub(mended_leaf, text)
    elif document.form == "tokens":
        if (mended := repairs.mend_characters(text, counts)) != text:
            drop = source.dropper(document.id.removeprefix(f"{source.name}:"))
            text = "\n".join(token_line(line.split(), drop) for line in mended.split("\n"))
    else:
        text = repairs.mend_text(text, counts, read_as.is_rendered)
        if read_as.may_be_wrapped:
            text = "\n".join(unwrap(text.split("\n"), source.settings.line_breaks, counts))
        if not read_as.is_rendered:
            text = repairs.remove_emphasis(text, counts)
    return document._replace(text=text)

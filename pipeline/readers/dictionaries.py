"""A dictionary as a corpus: an entry is a document, with a paragraph for each of its names."""

import re
from collections.abc import Iterator

from phrasemill.pipeline.readers import column_choice as choice
from phrasemill.pipeline.readers.fields import Path
from phrasemill.pipeline.readers.records import Document, Input
from phrasemill.text import dictionary_layouts as layouts

_ID = re.compile(r"(\w+ )?(id|uri|cui|sku|code)")
_GLOSSES = ("description", "definition", "abstract", "summary")


def recognises_medic(head: str) -> bool:
    return layouts.is_medic(head.split("\n"))


def read_medic(source: Input) -> Iterator[Document]:
    for number, line in enumerate(source.text.lines(), start=1):
        if found := layouts.MEDIC_LINE.fullmatch(line):
            yield Document(source.id(found[1].partition("|")[0]), found[2].replace("|", "\n"))
        elif line.strip():
            source.broken(number, "this line is not id||name|synonym", line)


def holds_synonyms(path: Path) -> bool:
    return layouts.is_synonym_heading(choice.name_of(path))


def dictionary_columns(columns: choice.Survey) -> list[Path]:
    """Its names, synonyms and glosses. Empty unless the table is a dictionary."""
    paths = {choice.name_of(path): path for path in columns}
    name, synonyms = layouts.name_heading([*paths]), [*filter(holds_synonyms, columns)]
    has_only_ids = all(_ID.fullmatch(layouts.heading_words(heading)) for heading in paths.keys() - {name})
    has_text = any(map(choice.is_text_name, set(map(choice.last_name, columns)).difference(_GLOSSES)))
    if not name or has_text or not (synonyms or has_only_ids):
        return []
    return [paths[name], *synonyms, *(path for path in columns if choice.last_name(path) in _GLOSSES)]

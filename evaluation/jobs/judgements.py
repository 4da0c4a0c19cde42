"""Queries and relevance judgements, in BEIR's and TREC's files."""

import html
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.pair_columns import heading_words
from phrasemill.pipeline.readers.records import Input, Tally
from phrasemill.pipeline.readers.unpacking import naming_damage, unpack
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.text.decoding import whole_lines
from phrasemill.text.delimited import Row, parse_number, split_table

_QUERY_ID = r"(q|query|topic|question) ?(id|no|num|number)"
_QUERY_COLUMNS = (rf"{_QUERY_ID}|id|num|number", r"(query|question)( ?text)?|text|title|topic")
_JUDGEMENT_COLUMNS = (
    rf"{_QUERY_ID}|query|topic",
    r"(corpus|doc|document|passage|product|d|p) ?(id|no)|doc|document",
    r"score|rel|relevance|relevant|relevancy|grade|label|rating|judge?ment",
)
_TOPIC = re.compile(r"<(top|topic)\b([^<>]*)>(.*?)(</\1>|\Z|(?=<\1\b))", re.I | re.S)
_FIELD = re.compile(
    r"<(\w+)[^<>]*>\s*(?:(?:Number|Topic|Description):)?((?:(?!</?\w+[^<>]*>).)*)", re.I | re.S
)
_COMMENT = re.compile(r"#( |$)|```")
_QUERIES = "give JSON lines with _id and text, TREC's <top> topics, or an id and a query on each row"
_JUDGEMENTS = "give `query-id corpus-id score` as BEIR does, or `query 0 document grade` as TREC does"


class Judgement(NamedTuple):
    query: str
    document: str
    grade: float


def read_queries(path: Path) -> dict[str, str]:
    """Each text by its id."""
    lines = _lines(path)
    start = next((line.lstrip() for line in lines if line.strip()), "")
    read = _json_queries if start.startswith("{") else _topics if start.startswith("<") else _listed_queries
    queries: dict[str, str] = {}
    for line, key, text in read(path, lines):
        if not key:
            raise PhrasemillError(f"{path}:{line}", "this query has no id", _QUERIES)
        if queries.setdefault(key, text := " ".join(text.split())) != text:
            raise PhrasemillError(f"{path}:{line}", f"two queries have the id {key!r}", "give each its own")
    if not any(queries.values()):
        raise PhrasemillError(path, "the file holds no queries", _QUERIES)
    return queries


def read_judgements(path: Path) -> list[Judgement]:
    lines = _lines(path)
    rows, places = _table(path, lines, _JUDGEMENT_COLUMNS)
    spaced = [Row(n, cells) for n, line in enumerate(lines, 1) if (cells := line.split()) and cells[0] != "#"]
    is_trec = 2 * sum(row.cells[1:2] in (["0"], ["Q0"]) and len(row.cells) > 3 for row in spaced) > len(
        spaced
    )
    if not places and (is_trec or 2 * sum(len(row.cells) == 1 for row in rows) > len(rows)):
        rows, places = _table(path, ["\t".join(line.split()) for line in lines], _JUDGEMENT_COLUMNS)
    if not rows:
        raise PhrasemillError(path, "the file holds no judgements", _JUDGEMENTS)
    width = mode(len(row.cells) for row in rows)
    if not places and width not in (3, 4):
        kind = "looks like a run, not like judgements" if width == 6 else "has neither three nor four columns"
        raise PhrasemillError(path, f"the file {kind}", _JUDGEMENTS)
    judgements = []
    for row in rows:
        if len(row.cells) <= max(places) if places else len(row.cells) != width:
            raise PhrasemillError(f"{path}:{row.line}", f"the row has {len(row.cells)} cells", _JUDGEMENTS)
        query, document, *graded = (row.cells[place] for place in places or (0, -2, -1))
        if (grade := parse_number(graded[0]) if graded else 1) is None:
            raise PhrasemillError(
                f"{path}:{row.line}", f"the grade {graded[0]!r} is not a number", _JUDGEMENTS
            )
        judgements.append(Judgement(query, document, grade))
    return judgements


def _lines(path: Path) -> list[str]:
    """TREC's files often come compressed."""
    with path.open("rb") as stream, naming_damage(str(path)):
        sources = unpack(Input(stream, path.name, str(path), CorpusSettings(), Tally()))
        return [line for source in sources for line in whole_lines(source.stream, path)]


def _table(path: Path, lines: list[str], columns: Sequence[str]) -> tuple[list[Row], list[int]]:
    """The rows and, under a header, the columns' places. The first two are needed."""

    def places_in(cells: Sequence[str]) -> list[int]:
        words = [" ".join(heading_words(cell).replace("-", " ").replace("#", " ").split()) for cell in cells]
        places: list[int] = []
        for column in columns:
            # The patterns' earlier choices say more: `query_id` before `query`.
            fitting = [n for n, word in enumerate(words) if re.fullmatch(column, word) and n not in places]
            if not fitting:
                break
            places.append(min(fitting, key=lambda n: not re.fullmatch(_QUERY_ID, words[n])))
        return places if len(places) == len(columns) or len(places) == len(cells) == 2 else []

    table = split_table(lines, is_header=lambda cells: bool(places_in(cells)))
    rows = [row for row in table.rows if not _COMMENT.match(row.cells[0]) or places_in(row.cells)]
    if faulty := next((row for row in rows if row.fault), None):
        remedy = "put the whole cell in quotes, and double any quotes inside it"
        raise PhrasemillError(f"{path}:{faulty.line}", str(faulty.fault), remedy)
    if not (rows and (places := places_in(header := rows[0].cells))):
        return [*(row for row in table.titles if len(row.cells) > 1), *rows], []
    if overlong := next((row for row in rows if len(row.cells) > len(header)), None):
        remedy = "put text that holds the separator in quotes"
        raise PhrasemillError(f"{path}:{overlong.line}", "the row has too many cells", remedy)
    return [row for row in rows if row.cells != header], places


def _listed_queries(path: Path, lines: list[str]) -> Iterator[tuple[int, str, str]]:
    rows, places = _table(path, lines, _QUERY_COLUMNS)
    for row in rows:
        if not places and (len(row.cells) > 2 or (len(row.cells) == 1 and " " in row.cells[0])):
            raise PhrasemillError(f"{path}:{row.line}", "the row is not an id and a query", _QUERIES)
        key, text = (row.cells[place] if place < len(row.cells) else "" for place in places or (0, 1))
        yield row.line, key, text


def _json_queries(path: Path, lines: list[str]) -> Iterator[tuple[int, str, str]]:
    for number, line in enumerate(lines, start=1):
        if not (line := line.strip(" \t\x1a,")):
            continue
        try:
            record = json.loads(line)
            key, text = (
                next(record[name] for name in names if name in record)
                for names in (("_id", "query_id", "qid", "id"), ("text", "query", "title"))
            )
        except (ValueError, RuntimeError, TypeError):
            key = text = None
        if not (isinstance(key, str | int) and isinstance(text, str)):
            raise PhrasemillError(f"{path}:{number}", "this is not an object with an id and a text", _QUERIES)
        yield number, str(key).strip(), text


def _topics(path: Path, lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """The title is the query. Older topics close none of their fields."""
    text, line, counted = "\n".join(lines), 1, 0
    for topic in _TOPIC.finditer(text):
        line, counted = line + text.count("\n", counted, topic.start()), topic.start()
        if not topic[4]:
            raise PhrasemillError(f"{path}:{line}", f"this topic has no </{topic[1]}>", "copy the file again")
        fields = {name.lower(): html.unescape(value).strip() for name, value in _FIELD.findall(topic[3])}
        number = re.search(r"""number\s*=\s*["']([^"']*)""", topic[2])
        query = next(filter(None, map(fields.get, ("title", "query", "desc", "description"))), "")
        yield line, number[1] if number else fields.get("num", ""), query

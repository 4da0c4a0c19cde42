"""Text in, trees out. Every choice of models goes through one Stanza pipeline."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from phrasemill.errors import PhrasemillError
from phrasemill.parsing.bare_stanza import stanza
from phrasemill.parsing.document import LightDocument, parsed_sentences
from phrasemill.parsing.install import PROCESSORS, SPAN_MODEL
from phrasemill.parsing.limits import paragraph_pieces, sentence_pieces, without_blobs
from phrasemill.parsing.variants import RULES, SPANS
from phrasemill.runtime.devices import check_device, offers_int8
from phrasemill.runtime.loading import collector_paused
from phrasemill.settings.parsing import ParserSettings
from phrasemill.text.brackets import read_trees
from phrasemill.text.normalization import normalize
from phrasemill.text.tokenizer import Segmented, split_token
from phrasemill.text.trees import Sentence

# These bound the number of Stanza's per-word objects alive at once.
_TOKENIZER_CHARACTERS = 200_000
_PARSER_SENTENCES = 8_000


@dataclass
class ParsedDocuments:
    documents: list[list[Sentence]] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)


class Parser:
    def __init__(self, pipeline: Any, max_sentence_tokens: int, asks_model: bool) -> None:
        self.pipeline, self._longest, self._asks_model = pipeline, max_sentence_tokens, asks_model

    def tokenize(self, paragraphs: Sequence[str]) -> list[list[list[str]]]:
        """The sentences of each normalised paragraph.

        Tokens are always those of the rules, which queries share. The pipeline's tokenizer, if it is a model,
        is asked only about the sentence ends that the rules are unsure of.
        """
        segmented = [*map(Segmented, paragraphs)]
        doubtful = [own for own in segmented if self._asks_model and own.has_doubts]
        suggested = dict(zip(doubtful, self._suggest([own.text for own in doubtful]), strict=True))
        return [own.sentences(suggested.get(own)) for own in segmented]

    def _suggest(self, paragraphs: Sequence[str]) -> Iterator[list[str]]:
        """The text of each sentence of each paragraph, as the pipeline's tokenizer sees them."""
        start = characters = 0
        for end, paragraph in enumerate(paragraphs, start=1):
            characters += len(paragraph)
            if characters >= _TOKENIZER_CHARACTERS or end == len(paragraphs):
                with collector_paused():
                    documents = self.pipeline.bulk_process(paragraphs[start:end], "tokenize")
                yield from ([sentence.text for sentence in document.sentences] for document in documents)
                start, characters = end, 0

    def parse_tokens(self, sentences: Sequence[Sequence[str]]) -> list[Sentence]:
        """One tree a sentence; none may be empty. The pieces of a long one stand side by side."""
        pieces = [list(sentence_pieces(tokens, self._longest)) for tokens in sentences]
        trees = iter(self._parse([piece for own in pieces for piece in own]))
        return [_joined(list(islice(trees, len(own)))) for own in pieces]

    def _parse(self, sentences: Sequence[Sequence[str]]) -> list[Sentence]:
        trees = []
        for start in range(0, len(sentences), _PARSER_SENTENCES):
            with collector_paused():
                document = LightDocument(sentences[start : start + _PARSER_SENTENCES])
                trees += parsed_sentences(self.pipeline(document, processors="pos,constituency"))
        return trees

    def parse_documents(self, texts: Sequence[str], forms: Sequence[str]) -> ParsedDocuments:
        """Parse documents of the forms in `schemas.DOCUMENTS`, keeping given sentences and trees."""
        result = ParsedDocuments()
        documents = self._sentences(texts, forms, result.dropped)
        for number, sentences in enumerate(documents):
            result.counts["sentences split for length"] += sum(
                len(tokens) > self._longest for tokens in sentences
            )
            documents[number] = [
                piece for tokens in sentences for piece in sentence_pieces(tokens, self._longest)
            ]
        trees = iter(self._parse([tokens for sentences in documents for tokens in sentences]))
        for text, form, sentences in zip(texts, forms, documents, strict=True):
            own = list(read_trees(text.split("\n")) if form == "trees" else islice(trees, len(sentences)))
            result.documents.append(own)
            result.counts["tokens"] += sum(len(sentence.tokens) for sentence in own)
            result.counts["documents"] += bool(own)
            result.dropped["documents without words"] += not own
        return result

    def _sentences(
        self, texts: Sequence[str], forms: Sequence[str], dropped: Counter[str]
    ) -> list[list[Sequence[str]]]:
        documents: list[list[Sequence[str]]] = [[] for _ in texts]
        paragraphs, owners = [], []
        for document, text, form in zip(documents, texts, forms, strict=True):
            lines = () if form == "trees" else text.split("\n")
            for line in filter(None, (without_blobs(normalize(line), dropped) for line in lines)):
                if form == "tokens":
                    document.append([part for token in line.split() for part in split_token(token)])
                else:
                    for piece in paragraph_pieces(line):
                        paragraphs.append(piece)
                        owners.append(document)
        for document, sentences in zip(owners, self.tokenize(paragraphs), strict=True):
            document += filter(None, sentences)
        return documents


def _joined(pieces: list[Sentence]) -> Sentence:
    whole = pieces[0]
    for piece in pieces[1:]:
        shift = len(whole.tokens)
        moved = [
            c._replace(start=c.start + shift, end=c.end + shift, head=c.head + shift)
            for c in piece.constituents
        ]
        whole = Sentence(whole.tokens + piece.tokens, whole.tags + piece.tags, whole.constituents + moved)
    return whole


def load_parser(folder: Path, settings: ParserSettings) -> Parser:
    """`folder` has Stanza's layout. If it holds a span model, that tags and parses."""
    check_device(settings.device, "parser.device")
    processors = dict.fromkeys(PROCESSORS.split(","), "default")
    options: dict[str, object] = {}
    if settings.models == "fast":
        processors["tokenize"] = RULES
    if (folder / SPAN_MODEL).exists():
        processors |= {"pos": SPANS, "constituency": SPANS}
        options = {
            "pos_spans_path": str(folder / SPAN_MODEL),
            "pos_spans_device": settings.device,
            "pos_spans_int8": settings.int8 and offers_int8(settings.device),
        }
    logging.getLogger("stanza").setLevel(logging.ERROR)
    remedy = "docs/parser.md describes a folder of models"
    try:
        pipeline = stanza.Pipeline(
            "en", str(folder), None, processors, download_method=None, device=settings.device, **options
        )
    except PhrasemillError:
        raise
    except Exception as error:  # What a damaged or foreign file raises depends on the file.
        cause = f"Stanza cannot load the models in {folder} ({' '.join(str(error).split())[:300]})"
        raise PhrasemillError("parser.models", cause, remedy) from error
    if missing := sorted(set(processors) - set(pipeline.processors)):
        raise PhrasemillError("parser.models", f"{folder} has no default model for {missing[0]}", remedy)
    return Parser(pipeline, settings.max_sentence_tokens, processors["tokenize"] != RULES)

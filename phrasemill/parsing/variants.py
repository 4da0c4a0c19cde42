"""Our tokenizer and span model as variants of Stanza's processors. Importing this registers them."""

from pathlib import Path
from typing import Any

from stanza.pipeline._constants import CONSTITUENCY, POS, TOKENIZE
from stanza.pipeline.constituency_processor import ConstituencyProcessor
from stanza.pipeline.processor import ProcessorVariant, register_processor_variant
from stanza.pipeline.registry import NAME_TO_PROCESSOR_CLASS

from phrasemill.parsing.document import LightDocument, annotate, token_lists
from phrasemill.parsing.spans.model import SpanModel
from phrasemill.text.tokenizer import split_sentences

RULES = "rules"
SPANS = "spans"


class RuleTokenizer(ProcessorVariant):  # type: ignore[misc]
    OVERRIDE = True

    def __init__(self, config: dict[str, Any]) -> None:
        pass

    def process(self, document: Any) -> LightDocument:
        text = document if isinstance(document, str) else document.text
        return LightDocument([sentence for part in text.split("\n\n") for sentence in split_sentences(part)])


class SpanTagger(ProcessorVariant):  # type: ignore[misc]
    """One pass of the network gives both tags and trees."""

    OVERRIDE = True

    def __init__(self, config: dict[str, Any]) -> None:
        self._model = SpanModel.load(Path(config["spans_path"]), config["spans_device"], config["spans_int8"])

    def process(self, document: Any) -> Any:
        trees = self._model.parse(token_lists(document))
        if isinstance(document, LightDocument):
            document.trees = trees
        else:
            annotate(document, trees)
        return document


class SpanParser(ProcessorVariant):  # type: ignore[misc]
    """Stands for the trees that `SpanTagger` has already attached."""

    OVERRIDE = True

    def __init__(self, config: dict[str, Any]) -> None:
        pass

    def process(self, document: Any) -> Any:
        return document


class _ConstituencyWithVariants(ConstituencyProcessor):  # type: ignore[misc]
    """Stanza's class reads its own model's settings even when a variant has replaced the model."""

    def _set_up_final_config(self, config: dict[str, Any]) -> None:
        if not hasattr(self, "_variant"):
            super()._set_up_final_config(config)


register_processor_variant(TOKENIZE, RULES)(RuleTokenizer)
register_processor_variant(POS, SPANS)(SpanTagger)
register_processor_variant(CONSTITUENCY, SPANS)(SpanParser)
# Not `register_processor`, which would list the processor twice and so run it twice.
NAME_TO_PROCESSOR_CLASS[CONSTITUENCY] = _ConstituencyWithVariants

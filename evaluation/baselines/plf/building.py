"""PLF for a workspace: counted in its parsed corpus, and applied with its parser."""

import sys
from pathlib import Path

from phrasemill.datasets import schemas
from phrasemill.datasets.holdout import usable_share
from phrasemill.datasets.manifests import open_dataset
from phrasemill.datasets.vocabulary_store import read_vocabulary
from phrasemill.evaluation.baselines.plf.composition import LexicalFunctions
from phrasemill.evaluation.baselines.plf.corpus import training_relations
from phrasemill.evaluation.baselines.plf.space import build_space
from phrasemill.evaluation.encoders import RowSetup
from phrasemill.parsing.parser import load_parser
from phrasemill.records.models import ModelRecord
from phrasemill.workspace import layout


def encoder(_: Path, record: ModelRecord, setup: RowSetup) -> LexicalFunctions:
    print(f"evaluate: counting words and phrases for {record.name}", file=sys.stderr, flush=True)
    vocabulary, parsed = read_vocabulary(layout.VOCABULARY), open_dataset(layout.PARSED, schemas.PARSED)
    limits = usable_share(parsed, setup.held_out), setup.chosen.plf_words
    space = build_space(lambda: training_relations(parsed, vocabulary.index, *limits), len(vocabulary))
    return LexicalFunctions(space, vocabulary, load_parser(layout.PARSER, setup.parser).parse_tokens)

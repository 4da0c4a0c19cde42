"""The bundled models on held-out real text, through the pipeline that users get."""

import json
import lzma
from itertools import chain, islice
from pathlib import Path

import pytest
import yaml

from phrasemill.parsing.install import BUNDLED
from phrasemill.parsing.parser import load_parser
from phrasemill.settings.parsing import ParserSettings
from phrasemill.text.normalization import normalize
from phrasemill.text.tokenizer import tokenize
from phrasemill.training import parser_recipe
from phrasemill.training.parser_recipe.scoring import score_segmentation, score_trees
from phrasemill.training.parser_recipe.settings import RecipeSettings
from phrasemill.training.parser_recipe.treebanks import load_trees, prepare_gum, prepare_masc


@pytest.fixture(scope="module")
def treebanks(real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("treebanks")
    settings = yaml.safe_load(Path(parser_recipe.__file__).with_name("params.yaml").read_bytes())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PHRASEMILL_DATA", str(real_data))
        for prepare in (prepare_masc, prepare_gum):
            prepare(RecipeSettings.model_validate(settings).treebanks, folder)
    return folder


def test_tags_and_brackets_on_masc(treebanks):
    gold = load_trees(treebanks / "masc-test.trees")
    scores, in_floats = (
        score_trees(
            gold, load_parser(BUNDLED, ParserSettings(int8=int8)).parse_tokens([s.tokens for s in gold])
        )
        for int8 in (True, False)
    )
    assert scores == pytest.approx(in_floats, abs=0.3)
    assert scores["tags"] >= 95.5
    assert scores["unlabelled_f1"] >= 87


@pytest.mark.parametrize("models", ["bundled", "fast"])
def test_tokens_and_sentences_on_gum(treebanks, models):
    texts, gold = zip(*json.loads((treebanks / "gum-test.json").read_bytes()), strict=True)
    scores = score_segmentation(gold, load_parser(BUNDLED, ParserSettings(models=models)).tokenize(texts))
    assert scores["token_f1"] >= 99.43
    assert scores["sentence_f1"] >= 95.45


def test_queries_are_tokenised_as_wikipedia_was(real_data):
    with lzma.open(real_data / "corpus/enwiki2018-000.jsonl.xz") as lines:
        texts = [
            normalize(p) for line in islice(lines, 120) for p in json.loads(line)["text"].split("\n")[:3]
        ]
    corpus = load_parser(BUNDLED, ParserSettings()).tokenize(texts)
    assert [[*chain(*sentences)] for sentences in corpus] == [*map(tokenize, texts)]


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_sentences_on_gum_in_one_case(treebanks, case):
    texts, gold = zip(*json.loads((treebanks / "gum-test.json").read_bytes()), strict=True)
    found = load_parser(BUNDLED, ParserSettings()).tokenize([*map(case, texts)])
    assert score_segmentation(gold, found)["sentence_f1"] >= 93

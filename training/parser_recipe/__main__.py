"""The commands behind the recipe's stages: `python -m phrasemill.training.parser_recipe STAGE`."""

import json
import shutil
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch
import yaml

from phrasemill.errors import PhrasemillError
from phrasemill.parsing.install import BUNDLED, RESOURCES, SPAN_MODEL
from phrasemill.parsing.parser import load_parser
from phrasemill.parsing.spans.model import SpanModel
from phrasemill.settings.parsing import ParserSettings
from phrasemill.storage.files import write_json
from phrasemill.text.normalization import normalize
from phrasemill.text.tokenizer import split_sentences
from phrasemill.text.trees import Sentence
from phrasemill.training.parser_recipe.network import train_network
from phrasemill.training.parser_recipe.scoring import score_segmentation, score_trees
from phrasemill.training.parser_recipe.settings import RecipeSettings
from phrasemill.training.parser_recipe.tokenizer import Paragraph, train_tokenizer
from phrasemill.training.parser_recipe.treebanks import harmonize, load_trees, prepare_treebanks
from phrasemill.training.parser_recipe.vectors import train_vectors

TREEBANKS, TEXT, VECTORS = Path("data/treebanks"), Path("data/text.jsonl"), Path("data/vectors.npz")
MODELS = Path("data/models")
_SILVER_SENTENCES = 30_000


def _texts() -> Iterator[str]:
    with TEXT.open(encoding="utf-8") as lines:
        yield from (json.loads(line)["text"] for line in lines)


def _paragraphs(name: str) -> list[Paragraph]:
    return [(text, sentences) for text, sentences in json.loads((TREEBANKS / f"{name}.json").read_bytes())]


def _opening_paragraphs() -> Iterator[str]:
    return filter(None, (normalize(text.partition("\n")[0]) for text in _texts()))


def _silver(teacher: Path) -> list[Sentence]:
    sentences = (tokens for text in _opening_paragraphs() for tokens in split_sentences(text))
    return list(map(harmonize, SpanModel.load(teacher).parse(list(islice(sentences, _SILVER_SENTENCES)))))


def treebanks(settings: RecipeSettings) -> None:
    prepare_treebanks(settings.treebanks, TREEBANKS)


def vectors(settings: RecipeSettings) -> None:
    words, table = train_vectors(_texts(), settings.vectors)
    np.savez(VECTORS, words=np.array(words), vectors=table)


def tokenizer(settings: RecipeSettings) -> None:
    openings = islice(_opening_paragraphs(), settings.tokenizer.rule_paragraphs)
    train = _paragraphs("gum-train") + [(text, split_sentences(text)) for text in openings]
    train_tokenizer(train, _paragraphs("gum-dev"), settings.tokenizer.steps, MODELS / "en/tokenize/open.pt")
    shutil.copyfile(BUNDLED / RESOURCES, MODELS / RESOURCES)


def network(settings: RecipeSettings) -> None:
    own = settings.network
    trees = {
        str(name): load_trees(TREEBANKS / f"{name}-train.trees") for name in own.passes if name != "silver"
    }
    if "silver" in own.passes:
        if not own.teacher:
            raise PhrasemillError("network.teacher", "silver passes need one", "name an earlier span model")
        trees["silver"] = _silver(Path(own.teacher))
    words, table = [], np.zeros((0, 0), np.float32)
    if own.use_vectors:
        with np.load(VECTORS) as stored:
            words, table = stored["words"].tolist(), stored["vectors"]
    train_network(trees, words, table, own).save(MODELS / SPAN_MODEL)


def score(_: RecipeSettings, split: str) -> None:
    """Through the Stanza pipeline that users get. Trees are scored on the treebank's own tokens."""
    scores = {}
    paragraphs = _paragraphs(f"gum-{split}")
    for models in ("fast", "bundled"):
        parser = load_parser(MODELS, ParserSettings(models=models))
        found = parser.tokenize([text for text, _ in paragraphs])
        scores[f"tokenizer-{models}"] = score_segmentation([sentences for _, sentences in paragraphs], found)
    for name in ("masc", "gum"):
        gold = load_trees(TREEBANKS / f"{name}-{split}.trees")
        scores[name] = score_trees(gold, parser.parse_tokens([sentence.tokens for sentence in gold]))
    write_json(Path(f"data/{split}.json"), scores)


def main() -> None:
    stage, *arguments = sys.argv[1:]
    settings = RecipeSettings.model_validate(yaml.safe_load(Path("params.yaml").read_bytes()))
    torch.set_num_threads(1)
    try:
        globals()[stage](settings, *arguments)
    except PhrasemillError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()

"""A folder of Stanza's own tagger and parser with random weights, laid out as the published English ones."""

import hashlib
import logging
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from stanza.models import charlm, constituency_parser, tagger
from stanza.models.common.char_model import CharacterLanguageModel
from stanza.models.common.doc import Document
from stanza.models.common.foundation_cache import FoundationCache
from stanza.models.common.pretrain import Pretrain, PretrainedWordVocab
from stanza.models.common.vocab import CharVocab
from stanza.models.constituency import parser_training, tree_reader
from stanza.models.mwt.trainer import Trainer as ExpanderTrainer
from stanza.models.mwt.vocab import Vocab as ExpanderVocab
from stanza.models.pos.data import Dataset
from stanza.models.pos.trainer import Trainer

from phrasemill.parsing.install import BUNDLED
from phrasemill.storage.files import write_json
from phrasemill.text.brackets import format_tree
from phrasemill.text.trees import Sentence

_NAMES = {
    "tokenize": "combined",
    "mwt": "combined",
    "pretrain": "conll17",
    "forward_charlm": "1billion",
    "backward_charlm": "1billion",
    "pos": "combined_charlm",
    "constituency": "ptb3-revised_charlm",
}
_SHARED = ("pretrain", "forward_charlm", "backward_charlm")


def stanza_trees(sentences: Sequence[Sentence]) -> list[Any]:
    return list(tree_reader.read_trees("\n".join(map(format_tree, sentences))))


def _write_shared(paths: dict[str, str], words: list[str], tiny: bool) -> None:
    vocabulary = PretrainedWordVocab(words, lower=True)
    Pretrain(vocab=vocabulary, emb=torch.randn(len(vocabulary), 100)).save(paths["pretrain"])
    sizes = ["--char_hidden_dim=8"] if tiny else []
    characters = {"char": CharVocab([[list(" \n".join(words))]])}
    for name in ("forward_charlm", "backward_charlm"):
        model = CharacterLanguageModel(
            charlm.parse_args(sizes), characters, is_forward_lm=name == "forward_charlm"
        )
        model.save(paths[name])


def _write_expander(path: str) -> None:
    """Stanza adds this to any pipeline whose package has one, as the published English one does."""
    settings = {"dict_only": True, "batch_size": 50, "shorthand": "en_random"}
    trainer = ExpanderTrainer(settings, ExpanderVocab([["cannot", "can not"]], "en"))
    trainer.train_dict([["cannot", "can not"]])
    trainer.save(path)


def _write_tagger(paths: dict[str, str], options: list[str], sentences: Sequence[Sentence]) -> None:
    settings = tagger.parse_args([*options, "--charlm"])
    rows = [
        [
            {"id": n, "text": text, "upos": "X", "xpos": tag}
            for n, (text, tag) in enumerate(zip(*s[:2], strict=True), 1)
        ]
        for s in sentences
    ]
    vocabulary = Dataset.init_vocab([Document(rows)], settings)
    Trainer(settings, vocabulary, Pretrain(paths["pretrain"]), device="cpu").save(paths["pos"])


def _write_parser(paths: dict[str, str], options: list[str], sentences: Sequence[Sentence]) -> None:
    settings = constituency_parser.parse_args([*options, "--no_checkpoint", "--no_multistage"])
    trees = stanza_trees(sentences)
    trainer, *_ = parser_training.build_trainer(settings, trees, trees[:1], [], FoundationCache(), None)
    trainer.save(paths["constituency"], save_optimizer=False)


def write_random_models(folder: Path, sentences: Sequence[Sentence], tiny: bool = False) -> None:
    """Tags, labels and words come from `sentences`. Sizes are Stanza's defaults unless `tiny`.

    The tokenizer is the bundled one, which has Stanza's architecture: a random one would find no sentences.
    """
    logging.getLogger("stanza").setLevel(logging.ERROR)
    torch.manual_seed(0)
    paths = {kind: str(folder / "en" / kind / f"{name}.pt") for kind, name in _NAMES.items()}
    for path in paths.values():
        Path(path).parent.mkdir(parents=True)
    shutil.copyfile(BUNDLED / "en/tokenize/open.pt", paths["tokenize"])
    _write_expander(paths["mwt"])
    _write_shared(paths, sorted({token.lower() for sentence in sentences for token in sentence.tokens}), tiny)
    options = [
        "--shorthand=en_random",
        "--cpu",
        f"--wordvec_pretrain_file={paths['pretrain']}",
        f"--charlm_forward_file={paths['forward_charlm']}",
        f"--charlm_backward_file={paths['backward_charlm']}",
    ]
    small_tagger = ["--hidden_dim=8", "--deep_biaff_hidden_dim=8", "--composite_deep_biaff_hidden_dim=8"]
    _write_tagger(paths, options + small_tagger * tiny, sentences)
    _write_parser(paths, options + ["--hidden_size=8"] * tiny, sentences)

    resources: dict[str, Any] = {"lang_name": "English", "packages": {"default": {}}}
    for kind, name in _NAMES.items():
        resources[kind] = {name: {"md5": hashlib.md5(Path(paths[kind]).read_bytes()).hexdigest()}}
        if kind not in _SHARED:
            resources["packages"]["default"][kind] = name
        if kind in ("pos", "constituency"):
            resources[kind][name]["dependencies"] = [
                {"model": need, "package": _NAMES[need]} for need in _SHARED
            ]
    write_json(folder / "resources.json", {"en": resources})

"""Training Stanza's neural tokenizer with Stanza's own trainer."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from phrasemill.storage.files import write_text

Paragraph = tuple[str, list[list[str]]]
"""Raw text and its sentences' tokens."""


def _labels(paragraph: Paragraph) -> str:
    """Stanza's digit for each character: 1 ends a token, 2 a sentence."""
    text, sentences = paragraph
    digits = iter(
        "".join("0" * (len(token) - 1) + "1" for token in tokens)[:-1] + "2" for tokens in sentences
    )
    unspaced = iter("".join(digits))
    return "".join("0" if character == " " else next(unspaced) for character in text)


def train_tokenizer(train: Sequence[Paragraph], dev: Sequence[Paragraph], steps: int, target: Path) -> None:
    from stanza.models import tokenizer

    with tempfile.TemporaryDirectory() as scratch:
        write_text(Path(scratch, "no-multiword-tokens"), "[]")
        arguments = [f"--mwt_json_file={scratch}/no-multiword-tokens"]
        for prefix, paragraphs in (("", train), ("dev_", dev)):
            texts, labels = Path(scratch, f"{prefix}text"), Path(scratch, f"{prefix}labels")
            write_text(texts, "".join(f"{text}\n\n" for text, _ in paragraphs))
            write_text(labels, "".join(f"{_labels(paragraph)}\n\n" for paragraph in paragraphs))
            arguments += [f"--{prefix}txt_file={texts}", f"--{prefix}label_file={labels}"]
        options = f"--lang=en --shorthand=en_open --cpu --max_seqlen=200 --lr0=0.005 --steps={steps}"
        options += (
            f" --anneal_after={steps // 2} --anneal=0.6 --eval_steps={min(steps, 200)} --report_steps=200"
        )
        trained = Path(scratch, "tokenizer.pt")
        tokenizer.main([*arguments, *options.split(), f"--save_dir={scratch}", f"--save_name={trained.name}"])
        _save_without_paths(trained, target)


def _save_without_paths(trained: Path, target: Path) -> None:
    import torch

    checkpoint = torch.load(trained, weights_only=True)
    config = checkpoint["config"]
    config.update(dict.fromkeys(key for key in config if key.endswith(("_file", "_dir", "_name"))))
    target.parent.mkdir(parents=True, exist_ok=True)
    torch.save(checkpoint, target)

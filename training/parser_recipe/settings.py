"""The recipe's `params.yaml`."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from phrasemill.settings.section import Section

Treebank = Literal["masc", "gum", "craft", "ewt"]


class TreebankSettings(Section):
    gum_genres: list[str]
    masc_dev: list[str]
    masc_test: list[str]


class VectorSettings(Section):
    corpus: str
    words: PositiveInt
    dimension: PositiveInt
    window: PositiveInt
    epochs: PositiveInt


class TokenizerSettings(Section):
    rule_paragraphs: int
    steps: PositiveInt


class NetworkSettings(Section):
    # Passes over each treebank. `silver` is text parsed by `teacher`.
    passes: dict[Treebank | Literal["silver"], float]
    teacher: str | None
    use_vectors: bool
    embedding: PositiveInt
    hidden: PositiveInt
    layers: PositiveInt
    span: PositiveInt
    dropout: float
    feature_dropout: float
    learning_rate: PositiveFloat
    batch_tokens: PositiveInt
    bfloat16: bool
    seed: int


class RecipeSettings(Section):
    treebanks: TreebankSettings
    vectors: VectorSettings
    tokenizer: TokenizerSettings
    network: NetworkSettings

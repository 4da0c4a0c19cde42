"""A model whose composition is a PyTorch module of the user's. Its folder has the weights and no code."""

from collections.abc import Mapping
from typing import Any

from phrasemill.errors import PhrasemillError
from phrasemill.model.kinds.additive import Additive, Composition, Parts, Shapes
from phrasemill.model.queries import Batch
from phrasemill.model.tagger import Tagger
from phrasemill.model.tensors import Floats, Tensors
from phrasemill.text.vocabulary import Vocabulary

INFO_KEY = "own_model"


class Own(Additive):
    kind = "own"
    description = "A phrase's vector comes from a PyTorch module whose class you import and pass in."
    is_plain_sum = False
    weighs_dimensions = True
    unlike_model2vec = "your module composes its vectors, and model2vec only averages rows"

    def __init__(
        self,
        tensors: Tensors,
        vocabulary: Vocabulary,
        info: Mapping[str, Any],
        composition: Composition = None,
    ) -> None:
        super().__init__(tensors, vocabulary, info)
        # The name is only ever shown. Importing it would let a folder choose what code runs.
        match info.get(INFO_KEY):
            case {"module": str(name), "objective": str(objective), "settings": dict(settings)}:
                self._name = name
            case _:
                cause = f"the model is damaged (it lacks a part of {INFO_KEY})"
                raise PhrasemillError("model.json", cause, "copy the model's folder again")
        if composition is None:
            remedy = f"pass it, as in load(folder, composition={self._name}) or --composition {self._name}"
            raise PhrasemillError(
                self._name, "the model needs this class, and its folder runs no code", remedy
            )
        from phrasemill.training.own.module import restored_encoder

        self.encode_tagged = restored_encoder(composition, settings, tensors, self._name)
        self._tagger = Tagger(vocabulary, clauses=objective == "cphrase")

    @staticmethod
    def shapes(tensors: Tensors, words: int, dimension: int) -> Shapes:
        return {"clusters": ("int32", (words,)), "sample_vectors": ("float32", (3, dimension))}

    @staticmethod
    def loading(info: Mapping[str, Any]) -> str:
        return f", composition={info[INFO_KEY]['module']}"

    def compose(self, batch: Batch, out: Floats) -> None:
        out[:] = self.encode_tagged(self._tagger.tag(batch))

    def weighted(self, batch: Batch, vectors: Floats) -> Parts:
        cause = "explain takes a weighted sum apart, and this module need not be one"
        raise PhrasemillError(self._name, cause, "compare the phrase's vector with those of its words")

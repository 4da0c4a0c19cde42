"""Building the user's module, afresh or with a saved model's weights."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from phrasemill.errors import PhrasemillError
from phrasemill.model.tensors import Floats, Tensors
from phrasemill.text.features import Phrases, tag_codes
from phrasemill.training.models.composition import encode_phrases

_PREFIX = "composition."
_SAMPLE_TAGS = ["JJ", "NN", "DT", "JJ", "NNS", "NN", "VBD", "IN", "NNP"]


def build(make: Callable[..., object], settings: Mapping[str, Any], dimension: int) -> nn.Module:
    name = getattr(make, "__name__", repr(make))
    if isinstance(make, nn.Module) or not callable(make):
        raise PhrasemillError(type(make).__name__, "this is an object, not a class", "give the class itself")
    # nn.Module's own signature takes anything, and then refuses it.
    has_init = getattr(make, "__init__", None) is not nn.Module.__init__
    signature = inspect.signature(make) if has_init else inspect.Signature()
    arguments = {**settings, **({"dimension": dimension} if "dimension" in signature.parameters else {})}
    try:
        signature.bind(**arguments)
    except TypeError as error:
        remedy = "its settings must be the arguments of its __init__"
        raise PhrasemillError(f"{name}{signature}", f"it cannot be built ({error})", remedy) from None
    module = make(**arguments)
    if not isinstance(module, nn.Module) or type(module).forward is nn.Module.forward:
        remedy = "subclass torch.nn.Module, and define forward(self, vectors, phrases)"
        raise PhrasemillError(name, "this is not a module with a forward method", remedy)
    try:
        inspect.signature(module.forward).bind("vectors", "phrases")
    except TypeError:
        remedy = "define it as forward(self, vectors, phrases)"
        raise PhrasemillError(f"{name}.forward", "it does not take two arguments", remedy) from None
    return module


def sample_vectors(module: nn.Module, tensors: Tensors) -> Floats:
    """Of three phrases of common words. Two need padding, and one has an unknown word."""
    words = np.arange(len(_SAMPLE_TAGS)) % len(tensors["input"])
    words[-1] = -1
    phrases = Phrases(words, tag_codes(_SAMPLE_TAGS), np.array([0, 2, 5, 9]), np.array([1, 2, 1]))
    return encode_phrases(module, tensors["input"], tensors["clusters"], phrases)


def restored_encoder(
    make: Callable[..., object], settings: Mapping[str, Any], tensors: Tensors, trained_name: str
) -> Callable[[Phrases], Floats]:
    """It refuses a module other than the one that was trained, as far as the weights and a sample tell."""
    with torch.random.fork_rng([]):
        module = build(make, settings, tensors["input"].shape[1])
    name, remedy = type(module).__name__, f"use {trained_name} as it was in training, or train again"
    own = (key for key in tensors if key.startswith(_PREFIX))
    try:
        module.load_state_dict({key.removeprefix(_PREFIX): torch.tensor(tensors[key]) for key in own})
    except RuntimeError as error:
        cause = f"the model's weights do not fit it ({' '.join(str(error).split())})"
        raise PhrasemillError(name, cause, remedy) from None
    trained = tensors["sample_vectors"]
    if not np.allclose(sample_vectors(module, tensors), trained, atol=1e-3 * np.abs(trained).max()):
        raise PhrasemillError(name, "it gives other vectors than the module that was trained", remedy)
    return partial(encode_phrases, module, tensors["input"], tensors["clusters"])

"""The `train-own` stages, and the trial of each module that comes before any work."""

from functools import partial
from typing import Any

import numpy as np
from torch import nn

from phrasemill.errors import PhrasemillError
from phrasemill.model.kinds.own import INFO_KEY, Own
from phrasemill.settings.own_models import OwnModelSettings
from phrasemill.settings.training import CphraseSettings, FctSettings, TrainingSettings
from phrasemill.storage.files import value_digest
from phrasemill.training.own.module import build, sample_vectors
from phrasemill.training.own.objectives import train_under_cphrase, train_under_fct
from phrasemill.training.own.source import import_class, naming_the_line, source_digests
from phrasemill.training.saving import save_trained
from phrasemill.workspace import layout


def check(own: OwnModelSettings, dimension: int) -> None:
    table = np.random.default_rng(0).standard_normal((8, dimension), np.float32)
    tensors = {"input": table, "clusters": np.zeros(len(table), np.int32)}
    with naming_the_line(own.module):
        module = build(import_class(own.module), own.settings, dimension)
        first, second = (sample_vectors(module, tensors) for _ in range(2))
    if not np.isfinite(first).all():
        remedy = "padding and unknown words are zeros, and `phrases.known` marks the other words"
        raise PhrasemillError(own.module, "it gives values that are not finite", remedy)
    if not np.allclose(first, second):
        remedy = "draw random numbers only while `self.training` is true"
        raise PhrasemillError(own.module, "it gives one phrase different vectors", remedy)


def run(
    name: str,
    *,
    own: OwnModelSettings,
    training: TrainingSettings,
    cphrase: CphraseSettings,
    fct: FctSettings,
) -> None:
    described = own.model_dump(exclude={"epochs"}) | {"source": source_digests(own.module)}
    new_module = partial(build, import_class(own.module), own.settings, training.dimension)
    modules = []

    def make() -> nn.Module:
        modules.append(new_module())
        return modules[-1]

    epochs, rest = {"epochs": own.epochs} if own.epochs else {}, (training, own.rate, value_digest(described))
    with naming_the_line(own.module):
        if own.objective == "cphrase":
            trained = train_under_cphrase(make, name, cphrase.model_copy(update=epochs), *rest)
        else:
            trained = train_under_fct(make, name, fct.model_copy(update=epochs), *rest)
        tensors = trained.tensors | {"sample_vectors": sample_vectors(modules[-1].cpu(), trained.tensors)}
    info = trained.info | {INFO_KEY: described}
    save_trained(name, Own.kind, trained.vocabulary, tensors, info, trained.curve)


def run_with_seed(name: str, seed: str, *, training: TrainingSettings, **settings: Any) -> None:
    run(layout.seeded_name(name, seed), training=training.model_copy(update={"seed": int(seed)}), **settings)

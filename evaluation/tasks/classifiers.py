"""Tasks that train an SVM on the training split and choose its C on the development split.

SciPy and scikit-learn load only when one of them runs, so that the base install can score rated pairs.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from phrasemill.evaluation import statistics
from phrasemill.evaluation.items import Item
from phrasemill.evaluation.statistics import Floats
from phrasemill.evaluation.tasks.method import Encoder, Fitted, Measure, Method, Outcome, encode_items
from phrasemill.evaluation.tasks.similarity import SKIPPED, pair_cosines
from phrasemill.text.tokenizer import tokenize

_NEGATIONS = frozenset(["no", "not", "n't", "never", "nobody", "none", "nothing"])
_GRID = 32  # steps in a standard deviation

Classifier = Callable[[Floats], Floats]
Trainer = Callable[[Floats, Floats], Iterator[Classifier]]
"""From features and class numbers, a classifier for each C."""


def _classify(train_each: Trainer, features: Floats, items: Sequence[Item]) -> Fitted:
    gold = np.unique([str(item.label) for item in items], return_inverse=True)[1].astype(np.float64)
    splits = np.array([item.split for item in items])
    train, dev = splits == "train", splits == "dev"
    spread = features[train].std(axis=0)
    features = (features - features[train].mean(axis=0)) / np.where(spread > 0, spread, 1)
    candidates = train_each(features[train], gold[train])
    best = max(candidates, key=lambda classify: np.count_nonzero(classify(features[dev]) == gold[dev]))
    return lambda split: Outcome(best(features[splits == split]), gold[splits == split])


def _kernel_svms(features: Floats, classes: Floats) -> Iterator[Classifier]:
    """Rounded to a small part of the kernel's width, most examples coincide and can be fitted as one."""
    from sklearn.svm import SVC

    rounded = np.column_stack([(features * _GRID).round() / _GRID, classes])
    examples, counts = np.unique(rounded, axis=0, return_counts=True)
    for c in (0.1, 1, 10):
        yield SVC(C=c, gamma=1 / features.shape[1]).fit(examples[:, :-1], examples[:, -1], counts).predict


def _linear_svms(features: Floats, classes: Floats) -> Iterator[Classifier]:
    def classifier(weights: Floats) -> Classifier:
        return lambda rows: (rows @ weights[:-1] + weights[-1] > 0).astype(np.float64)

    weights = np.zeros(features.shape[1] + 1)
    for c in (1e-4, 1e-3, 1e-2, 1e-1, 1):
        weights = fit_linear_svm(features, classes, c, weights)
        yield classifier(weights)


def fit_linear_svm(features: Floats, classes: Floats, c: float, start: Floats) -> Floats:
    """The weights and intercept of scikit-learn's `LinearSVC`, by Newton's method with the exact Hessian.

    Sums of word vectors are so correlated that `LinearSVC` itself needs some twenty times as long.
    """
    from scipy.optimize import minimize

    signed = np.column_stack([features, np.ones(len(features))]) * (2 * classes - 1)[:, None]

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        slack = (1 - signed @ weights).clip(0)
        return float(weights @ weights / 2 + c * slack @ slack), weights - 2 * c * slack @ signed

    was_inside, products = np.zeros(len(signed), bool), np.zeros((len(start), len(start)))

    def hessian(weights: Floats) -> Floats:
        """Few examples cross the margin in a step, so only theirs are multiplied again."""
        is_inside = signed @ weights < 1
        entering, leaving = signed[is_inside & ~was_inside], signed[was_inside & ~is_inside]
        products[:] += entering.T @ entering - leaving.T @ leaving
        was_inside[:] = is_inside
        return np.asarray(np.eye(len(weights)) + 2 * c * products)

    return np.asarray(minimize(loss_and_gradient, start, jac=True, hess=hessian, method="trust-exact").x)


@cache
def _is_negated(text: str) -> bool:
    return not _NEGATIONS.isdisjoint(tokenize(text.lower()))


def _predict_entailment(encoder: Encoder, items: Sequence[Item], split: str) -> Outcome | None:
    cosines = pair_cosines(encoder, items)
    if not cosines.any():
        return None
    negated = [any(map(_is_negated, item.texts)) for item in items]
    return _classify(_kernel_svms, np.column_stack([cosines, negated]), items)(split)


def _fit_sentiment(encoder: Encoder, items: Sequence[Item]) -> Fitted:
    vectors = encode_items(encoder, items)[:, 0].astype(np.float64)
    return _classify(_linear_svms, vectors, items) if vectors.any() else lambda _: None


def _predict_sentiment(encoder: Encoder, items: Sequence[Item], split: str) -> Outcome | None:
    return _fit_sentiment(encoder, items)(split)


_ACCURACY = Measure("accuracy", statistics.accuracy)
ENTAILMENT = Method(_predict_entailment, _ACCURACY, SKIPPED)
SENTIMENT = Method(_predict_sentiment, _ACCURACY, SKIPPED, fit=_fit_sentiment)

"""The span network in integers, against NumPy and against the network in floats."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from phrasemill.parsing.install import BUNDLED, SPAN_MODEL
from phrasemill.parsing.spans.linear import apply_layer, quantized_layer
from phrasemill.parsing.spans.model import SpanModel
from phrasemill.parsing.spans.network import Sizes, SpanNetwork
from phrasemill.parsing.spans.quantized import QuantizedNetwork, tanh
from phrasemill.runtime.devices import offers_int8

LAYER_DIGEST = """
import hashlib
import numpy as np
from phrasemill.parsing.spans.linear import apply_layer, quantized_layer
weights, rows = np.random.default_rng(0).normal(size=(2, 71, 130)).astype(np.float32)
weights[0] = rows[0] = 1  # the largest sums that there can be
outputs = apply_layer(quantized_layer(weights, weights[:, 0]), rows)[:, :71]
digest = hashlib.sha256(outputs.tobytes()).hexdigest()
"""


@given(st.integers(1, 9), st.integers(1, 200), st.integers(1, 70), st.integers(0, 1000))
def test_a_layer_is_exact_on_whole_numbers(count, inputs, outputs, seed):
    rng = np.random.default_rng(seed)
    weights, rows = rng.integers(-63, 64, (outputs, inputs)), rng.integers(-127, 128, (count, inputs))
    weights[:, 0], rows[:, -1], biases = 63, -127, rng.integers(-9, 9, outputs)
    layer = quantized_layer(weights.astype(np.float32), biases.astype(np.float32))
    assert np.array_equal(apply_layer(layer, rows.astype(np.float32))[:, :outputs], rows @ weights.T + biases)


@pytest.mark.skipif(not offers_int8("cpu") or platform.machine() != "x86_64", reason="there is no AVX2")
@pytest.mark.parametrize("features", ["+avx2,+fma", ""])
def test_other_instructions_give_the_same_bits(features, tmp_path):
    exec(LAYER_DIGEST, here := {})
    variables = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", f"{LAYER_DIGEST}print(digest)"]
    assert subprocess.check_output(command, env=os.environ | variables, text=True).strip() == here["digest"]


def test_tanh_is_close_and_bounded():
    values = np.linspace(-12, 12, 999, dtype=np.float32)
    found = np.array([tanh(value) for value in values])
    assert np.abs(found - np.tanh(values)).max() < 1e-4
    assert np.abs(found).max() <= 1


def test_a_network_of_any_size_scores_as_in_floats():
    torch.manual_seed(0)
    network = SpanNetwork(Sizes(20, 5, 3, tags=7, labels=5, embedding=10, hidden=9, layers=3, span=11)).eval()
    for tensor in network.state_dict().values():
        tensor.normal_(std=0.3)
    codes = torch.randint(0, 6, (3, 8, 8))
    with torch.no_grad():
        tags, logits, labelling = network(codes)
    weights = {name: value.numpy() for name, value in network.state_dict().items()}
    found = QuantizedNetwork(network.sizes, weights).scores(codes.numpy())
    for ours, theirs in zip(found, (tags, (logits.sigmoid() - 0.5).triu(1), labelling), strict=True):
        assert np.abs(ours - theirs.numpy()).max() < 0.05 * float(theirs.abs().max())


def test_a_sentence_has_the_same_scores_alone_and_in_any_company():
    model, rng = SpanModel.load(BUNDLED / SPAN_MODEL, int8=True), np.random.default_rng(0)
    codes = model.lexicon.encode(rng.choice(model.lexicon.pretrained[:2000], (11, 14)).tolist())
    tags, gains, labelling = model.quantized.scores(codes)
    for chosen in ([0], [10], [7, 3, 3], list(range(10, 3, -1))):
        together = tags[chosen], gains[chosen], labelling[:, chosen]
        assert all(map(np.array_equal, model.quantized.scores(codes[chosen]), together))

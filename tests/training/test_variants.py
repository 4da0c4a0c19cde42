"""SIF and finishing as saved models."""

import pytest

from phrasemill.records.models import MODELS
from phrasemill.settings import Settings
from phrasemill.settings.profiles import profile_settings


@pytest.mark.parametrize(
    ("name", "listed", "suffixes"),
    [
        ("cphrase", ["sif", "finished"], ["+sif", "+finished", "+finished+sif"]),
        ("cphrase", ["finished"], ["+finished"]),
        ("cphrase", [], []),
        ("tree-fct", ["sif", "finished"], ["+sif", "+unfinished"]),
        ("gensim-cbow", [], ["+finished"]),
        ("fct-lm", ["sif", "finished"], []),
        ("dual-space", ["sif", "finished"], []),
    ],
)
def test_a_models_variants_follow_the_extra_rows(name, listed, suffixes):
    assert MODELS[name].variants(listed) == [name + suffix for suffix in suffixes]


def test_variants_are_packaged_but_stay_out_of_releases():
    settings = Settings()
    assert "cphrase+finished+sif" in settings.packaged_models
    assert settings.released_models == settings.models


@pytest.mark.parametrize("profile", ["quick-start", "reference"])
@pytest.mark.parametrize("tokens", [10**6, 10**8, 10**10])
def test_every_trainer_makes_the_same_passes(profile, tokens):
    settings = profile_settings(profile, ["corpus"], [])
    sections = [settings.skipgram, settings.cbow, settings.cphrase, settings.tree_fct]
    sections += [own for _, own in settings.gensim]
    assert len({own.sized_for(tokens).epochs for own in sections}) == 1


@pytest.mark.parametrize(
    ("given", "tokens", "rate"),
    [
        ({}, 2_000_000, 0.1),
        ({}, 60_000_000, 0.05),
        ({"epochs": 2}, 60_000_000, 0.1),
        ({"learning_rate": "auto"}, 3_000_000_000, 0.05),
        ({"learning_rate": 0.07}, 2_000_000, 0.07),
    ],
)
def test_both_cbows_slow_down_for_a_long_run(given, tokens, rate):
    settings = Settings.model_validate({"cbow": given, "gensim": {"cbow": given}})
    assert [own.sized_for(tokens).learning_rate for own in (settings.cbow, settings.gensim.cbow)] == [
        rate
    ] * 2

from phrasemill.settings.profiles import profile_settings


def test_the_profile_has_the_papers_settings_and_takes_the_users_corpora():
    settings = profile_settings("cphrase-paper", ["ukwac.xml.gz", "enwiki.xml.bz2", "BNC"], [])
    assert (settings.cphrase.window, settings.cphrase.window_growth, settings.cphrase.subsample) == (
        5,
        2,
        1e-5,
    )
    assert (settings.vocabulary.min_count, settings.parser.models) == (100, "stanza")
    assert settings.corpus.sources == ["ukwac.xml.gz", "enwiki.xml.bz2", "BNC"]


def test_the_profile_never_falls_back_to_the_quick_start_corpus():
    assert "catalogue:quick-start" not in profile_settings("cphrase-paper", [], []).corpus.sources

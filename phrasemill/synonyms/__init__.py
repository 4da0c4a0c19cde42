"""Synonyms for a search engine: candidates, the file in which people review them, and rules."""

# The defaults of `phrasemill synonyms`.
COUNT = 3
MIN_COUNT = 3
MIN_SCORE = 0.4
MIN_SCORE_FOR_GIVEN_TERMS = 0.25

"""Synonyms for a search engine: candidates, the file in which people review them, and rules."""

"""The `domain` model: one table, started from a teacher and trained on the corpus."""

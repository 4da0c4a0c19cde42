"""Matching terms to the entries of a dictionary."""

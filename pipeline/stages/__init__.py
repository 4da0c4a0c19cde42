"""The corpus stages, one module each."""

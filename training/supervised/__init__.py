"""Training on pairs of phrases: FCT and its baselines, and the choice of their settings."""

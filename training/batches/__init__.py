"""Shards as training examples: flat arrays for the compiled steps, and padded tensors for the modules."""

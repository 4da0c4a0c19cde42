"""Text, tokens, trees, heads and the features made of them."""

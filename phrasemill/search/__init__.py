"""Document search, by the cosine fused with BM25."""

"""Stored data: Parquet schemas, manifests and the catalogue of outside files."""

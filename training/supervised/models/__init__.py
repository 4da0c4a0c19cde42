"""One module a model. Its `fit` makes a row of `records.rows`."""

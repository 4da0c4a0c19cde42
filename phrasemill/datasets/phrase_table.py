"""Rows of the `phrases` data set, as FCT's feature templates take them."""

import pyarrow as pa

from phrasemill.datasets.columns import flat_values, list_offsets
from phrasemill.text.features import Phrases, tag_codes


def table_phrases(table: pa.Table) -> Phrases:
    tags = flat_values(table["tags"]).dictionary_encode()
    codes = tag_codes(tags.dictionary.to_pylist()).take(tags.indices.to_numpy())
    return Phrases(
        flat_values(table["words"]).to_numpy(), codes, list_offsets(table["words"]), table["head"].to_numpy()
    )

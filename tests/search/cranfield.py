"""The Cranfield collection."""

import re

import numpy as np
from sklearn.metrics import ndcg_score


def _texts(path):
    """The `.W` of each record. An abstract begins with its title."""
    records = re.split(r"^\.I \d+\s*\n", path.read_text(), flags=re.MULTILINE)[1:]
    return [" ".join(record.partition(".W\n")[2].split()) for record in records]


def read_cranfield(folder):
    documents, queries = _texts(folder / "cran.all.1400"), _texts(folder / "cran.qry")
    relevant = np.zeros((len(queries), len(documents)))
    for query, document, grade in np.loadtxt(folder / "cranqrel", dtype=int):
        relevant[query - 1, document - 1] = grade > 0
    return documents, queries, relevant


def ndcg(relevant, scores):
    return 100 * ndcg_score(relevant, np.array(scores), k=10, ignore_ties=True)

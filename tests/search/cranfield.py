"""The Cranfield collection. `python -m tests.search.cranfield FOLDER MODEL` prints a model's nDCG@10."""

import re
import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import ndcg_score

import phrasemill
from phrasemill.search.ranking import Ranker, fuse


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


def main(folder, model):
    documents, queries, relevant = read_cranfield(Path(folder))
    ranker = Ranker.build(phrasemill.load(model), documents)
    fused, cosines, bm25 = zip(*map(ranker.scores, queries), strict=True)
    halved = [fuse(*pair, 0.5) for pair in zip(cosines, bm25, strict=True)]
    rows = {"BM25": bm25, "cosine": cosines, "w = 0.5": halved, f"chosen w = {ranker.weight:g}": fused}
    for name, scores in rows.items():
        odd, even = (ndcg(relevant[first::2], scores[first::2]) for first in (0, 1))
        print(f"{name}: odd {odd:.1f}, even {even:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Tables 6 to 9 and section 6 of Yu and Dredze (2015), under our rows' names. None was measured here."""

_COLUMNS = [
    ("ppdb", "MRR@10k"),
    ("semeval", "accuracy"),
    ("turney", "5-choice"),
    ("turney", "10-choice"),
    ("turney", "MRR@10k"),
]
_BIGRAMS: dict[str, list[float | None]] = {
    "sum": [41.19, 65.46, 39.58, 19.79, 12.00],
    "sum-tuned": [45.01, 67.93, 48.15, 24.07, 14.32],
    "weighted-sum": [45.43, 69.51, 52.55, 26.16, 14.74],
    "rnn-50-fixed": [37.81, 67.20, 39.64, 25.35, 1.39],
    "rnn-50": [39.25, 70.36, 41.96, 27.20, 1.46],
    "rnn-200-fixed": [41.13, 71.50, 40.95, 27.20, 3.89],
    "rnn-200": [40.50, 72.22, 42.84, 29.98, 4.03],
    "dual-space": [None, 52.47, 27.55, 16.36, 2.22],
    "rae": [None, 51.75, 22.99, 14.81, 0.16],
    "fct-fixed": [41.96, 68.84, 41.90, 33.80, 8.50],
    "fct": [46.99, 70.36, 52.31, 38.66, 13.19],
    "fct-lm": [42.63, 67.22, 42.59, 27.55, 14.07],
    "fct-pipeline": [49.44, 70.64, 53.09, 39.12, 14.17],
    "fct-joint": [51.65, 70.65, 53.31, 39.12, 14.25],
    "fct-tags-fixed": [41.20],
    "fct-tags": [46.37],
}
_NGRAM_COLUMNS = [("ppdb-ngram", "MRR@10k"), ("ppdb-ngram", "MRR@100k")]
_NGRAMS: dict[str, list[float | None]] = {
    "sum": [46.53, 16.62],
    "weighted-sum-fixed-accurate": [51.10, 18.92],
    "fct-fixed-accurate": [68.91, 29.04],
    "sum-tuned": [74.30, 29.14],
    "weighted-sum": [75.37, 31.13],
    "fct": [79.68, 36.00],
    "fct-no-clusters": [76.82],
    "fct-no-tags": [77.67],
    "fct-no-compounds": [79.40],
    "fct-no-head": [77.50],
    "fct-no-distance": [78.86],
}

PUBLISHED = {
    (task, measure, row): score
    for columns, rows in ((_COLUMNS, _BIGRAMS), (_NGRAM_COLUMNS, _NGRAMS))
    for row, scores in rows.items()
    for (task, measure), score in zip(columns, scores, strict=False)
    if score is not None
}
EXAMPLES_PER_MS = {("fct", 200): 2.33, ("rnn", 200): 0.31}

# The paper finds the first row of each pair better than the second.
ORDERINGS = [
    ("fct", "weighted-sum"),
    ("weighted-sum", "sum"),
    ("fct", "sum"),
    ("fct-pipeline", "fct"),
    ("fct-joint", "fct"),
]
FIGURE_1 = {
    "fixed": ["sum-random", "sum", "rnn-50-fixed", "rnn-200-fixed", "fct-fixed"],
    "tuned": ["sum-random", "sum-tuned", "rnn-50", "rnn-200", "fct", "fct-pipeline", "fct-joint"],
}

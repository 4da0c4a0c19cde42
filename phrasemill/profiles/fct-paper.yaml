# Yu and Dredze (2015): the New York Times part of English Gigaword. Name your own copy with --corpus, or put
# it in this folder of the workspace. For the n-gram task, also set supervised.ppdb_pack to PPDB's XXL pack.
corpus:
  sources: [corpora/gigaword/nyt_eng]
  shard_words: 1000000
parser:
  models: stanza
word_models: [skipgram]
phrase_models: [fct-lm, sum-lm, fct-hs, sum-hs]
tree_models: []
domain_models: []
count_models: [dual-space]
extra_dimensions: [25, 50, 100, 300, 400, 500]
training:
  dimension: 200
# The settings of skip-gram and of the language model are those of the authors' program.
skipgram: {epochs: 1, learning_rate: 0.025, window: 5, negatives: 15, subsample: 1.0e-3}
fct: {epochs: 1, learning_rate: 0.01, negatives: 15}
supervised:
  tasks: [ppdb, semeval, turney, ppdb-ngram]
  rows: [sum, sum-tuned, weighted-sum, rnn-50-fixed, rnn-50, rnn-200-fixed, rnn-200, rae, fct-fixed, fct, fct-lm,
    fct-pipeline, fct-joint]
  studies: [tags-only, initialisation, ablation, accurate-subset, dimensions, speed]
  # The paper chose 0.05, 5 epochs and 0.01 for PPDB, and 0.01, 20 epochs and 0.005 for SemEval and Turney.
  learning_rates: [0.01, 0.05]
  epochs: [5, 20]
  joint_weights: [0.005, 0.01]
  folds: 5
  corpus_phrases: null
evaluation:
  extra_rows: []
  analyses: [neighbours]

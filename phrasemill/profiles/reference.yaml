# The run behind docs/results.md: all tables of both papers, gensim's models and MiniLM. It needs the `peers`
# extra. Name the corpus with --corpus, or put it in this folder of the workspace.
corpus:
  sources: [corpora/reference]
  # The usual names, the list of sources, and Reuters-21578, whose licence allows research only.
  exclude: [readme, readme.*, 0readme.*, "licen[cs]e", "licen[cs]e.*", "*.dtd", "*sums", "*sums.txt",
    sources.tsv, reuters*]
parser:
  models: fast
phrase_models: [fct-lm, sum-lm, fct-hs, sum-hs]
count_models: [dual-space]
extra_dimensions: [50, 200]
controls: [cphrase-random]
extra_seeds: [2, 3]
# Every trainer makes the same passes with the same negatives. docs/results.md says how the rest was chosen.
skipgram: {epochs: 2, negatives: 5, window: 10, subsample: 1.0e-5}
cbow: {epochs: 2, negatives: 5, learning_rate: 0.1}
cphrase: {epochs: 2, negatives: 5, window: 10, subsample: 1.0e-5}
tree_fct: {epochs: 2, negatives: 5, window: 10, subsample: 1.0e-5}
peers: [skipgram, cbow, fasttext]
gensim:
  skipgram: {epochs: 2, negatives: 5, window: 10, subsample: 1.0e-5}
  cbow: {epochs: 2, negatives: 5, learning_rate: 0.1}
  fasttext: {epochs: 2, negatives: 5, window: 10, subsample: 1.0e-5}
yardsticks: [minilm]
supervised:
  tasks: [ppdb, semeval, turney, ppdb-ngram]
  rows: [sum, sum-tuned, weighted-sum, rnn-50-fixed, rnn-50, rnn-200-fixed, rnn-200, rae, fct-fixed, fct, fct-lm,
    fct-pipeline, fct-joint, tree-fct-tuned]
  studies: [tags-only, initialisation, ablation, accurate-subset, dimensions, speed]
  learning_rates: [0.002, 0.01, 0.05]
  epochs: [1, 2, 3, 4, 5]
  folds: 2
  # The paper's weight for PPDB. Each weight reads the corpus five times there.
  joint_weights: [0.01]
  whole_corpus: [ppdb]
  corpus_phrases: 200000
evaluation:
  extra_rows: [sif, finished, pv-dbow, plf]
  plf_words: 100000000  # all of it, as the trainers read
  neighbours_of: [neural, network, neural network]

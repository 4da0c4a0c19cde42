# Pham et al. (2015): 2.8B words of ukWaC, a mid-2009 English Wikipedia and the BNC. Name your own copies
# with --corpus, or put them in these folders of the workspace.
corpus:
  sources: [corpora/ukwac, corpora/wikipedia, corpora/bnc]
  shard_words: 1000000
parser:
  models: stanza
vocabulary:
  min_count: 100
  held_out: 0  # the paper trains on everything
phrase_models: []
tree_models: []
domain_models: []
supervised: {tasks: []}
# The paper gives the windows and t. The passes, rates and negatives are those of the authors' program.
training:
  dimension: 300
skipgram: {epochs: 1, learning_rate: 0.025, window: 5, negatives: 10, subsample: 1.0e-5}
cbow: {epochs: 1, learning_rate: 0.05, window: 5, negatives: 10, subsample: 1.0e-5}
cphrase: {epochs: 1, learning_rate: 0.025, window: 5, window_growth: 2, negatives: 10, subsample: 1.0e-5}
evaluation:
  extra_rows: [pv-dbow, plf]
  neighbours_of: [neural, network, neural network]

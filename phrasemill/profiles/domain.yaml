# Only the `domain` model, for matching and search in your own text. Name that text with --corpus.
parser:
  models: fast
vocabulary:  # every name of a list counts, even one that occurs once
  min_count: 1
  held_out: 0
word_models: []
phrase_models: []
tree_models: []
supervised: {tasks: []}
evaluation: {tasks: [], extra_rows: [], analyses: []}

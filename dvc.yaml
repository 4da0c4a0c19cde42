# Settings are in params.yaml. `phrasemill upgrade` keeps phrasemill's stages in step with the installed
# release, and leaves your own stages and comments alone. With `exec`, a stage ends when DVC does.
stages:
  fingerprint:
    desc: Check the settings, and note what each stage will work from
    cmd: exec phrasemill stage fingerprint
    always_changed: true
    outs:
      - data/fingerprints:
          cache: false
          persist: true
    meta:
      workspace_version: 2

  parser:
    desc: Put the parser's models in place, downloading Stanza's if they are chosen
    cmd: exec phrasemill stage parser
    deps:
      - data/fingerprints/parser.json
    params:
      - parser.models
    outs:
      - data/parser

  ingest:
    desc: Read the corpus into shards of documents
    cmd: exec phrasemill stage ingest
    deps:
      - data/fingerprints/ingest.json
    params:
      - corpus
    outs:
      - data/documents

  parse:
    desc: Tokenise, tag and parse
    cmd: exec phrasemill stage parse
    deps:
      - data/fingerprints/parse.json
      - data/documents
      - data/parser
    params:
      - parser
    outs:
      - data/parsed

  vocabulary:
    desc: Count words
    cmd: exec phrasemill stage vocabulary
    deps:
      - data/fingerprints/vocabulary.json
      - data/parsed
    params:
      - vocabulary
    outs:
      - data/vocabulary

  shards:
    desc: Code sentences as integers, with binarised trees
    cmd: exec phrasemill stage shards
    deps:
      - data/fingerprints/shards.json
      - data/parsed
      - data/vocabulary
    params:
      - vocabulary.held_out
      - trees
    outs:
      - data/shards

  phrases:
    desc: Extract base noun phrases with their contexts
    cmd: exec phrasemill stage phrases
    deps:
      - data/fingerprints/phrases.json
      - data/parsed
      - data/vocabulary
    params:
      - vocabulary.held_out
      - phrases
    outs:
      - data/phrases

  inventory:
    desc: Mine the phrases that searches can return, and the abbreviations
    cmd: exec phrasemill stage inventory
    deps:
      - data/fingerprints/inventory.json
      - data/parsed
      - data/vocabulary
    params:
      - vocabulary.held_out
      - inventory
    outs:
      - data/inventory

  train:
    foreach: ${word_models}
    do:
      desc: Train a word model
      cmd: exec phrasemill stage train ${item}
      deps:
        - data/fingerprints/train@${item}.json
        - data/vocabulary
        - data/shards
      params:
        - training
        - ${item}
      outs:
        - data/weights/${item}
        - results/curves/${item}.csv

  train-control:
    foreach: ${controls}
    do:
      desc: Train C-PHRASE without the parser's trees
      cmd: exec phrasemill stage train-control ${item}
      deps:
        - data/fingerprints/train-control@${item}.json
        - data/vocabulary
        - data/shards
      params:
        - training
        - cphrase
      outs:
        - data/weights/${item}
        - results/curves/${item}.csv

  train-seed:
    matrix:
      model: ${word_models}
      seed: ${extra_seeds}
    desc: Train a word model again with another seed
    cmd: exec phrasemill stage train-seed ${item.model} ${item.seed}
    deps:
      - data/fingerprints/train-seed@${item.model}-${item.seed}.json
      - data/vocabulary
      - data/shards
    params:
      - training
      - ${item.model}
    outs:
      - data/weights/${item.model}-seed${item.seed}
      - results/curves/${item.model}-seed${item.seed}.csv

  train-control-seed:
    matrix:
      model: ${controls}
      seed: ${extra_seeds}
    desc: Train a control again with another seed
    cmd: exec phrasemill stage train-control-seed ${item.model} ${item.seed}
    deps:
      - data/fingerprints/train-control-seed@${item.model}-${item.seed}.json
      - data/vocabulary
      - data/shards
    params:
      - training
      - cphrase
    outs:
      - data/weights/${item.model}-seed${item.seed}
      - results/curves/${item.model}-seed${item.seed}.csv

  train-dimension:
    foreach: ${extra_dimensions}
    do:
      desc: Train FCT's word model again at another size
      cmd: exec phrasemill stage train-dimension ${item}
      deps:
        - data/fingerprints/train-dimension@${item}.json
        - data/vocabulary
        - data/shards
      params:
        - training
        - fct.start
        - ${fct.start}
      outs:
        - data/weights/${fct.start}-d${item}
        - results/curves/${fct.start}-d${item}.csv

  clusters:
    desc: Cluster the skip-gram vectors
    cmd: exec phrasemill stage clusters
    deps:
      - data/fingerprints/clusters.json
      - data/weights/skipgram
    params:
      - clusters
    outs:
      - data/clusters

  train-phrases:
    foreach: ${phrase_models}
    do:
      desc: Train a model of noun phrases, starting from a word model
      cmd: exec phrasemill stage train-phrases ${item}
      deps:
        - data/fingerprints/train-phrases@${item}.json
        - data/weights/${fct.start}
        - data/clusters
        - data/phrases
      params:
        - training
        - fct
      outs:
        - data/weights/${item}
        - results/curves/${item}.csv

  train-tree:
    foreach: ${tree_models}
    do:
      desc: Train Tree-FCT
      cmd: exec phrasemill stage train-tree ${item}
      deps:
        - data/fingerprints/train-tree@${item}.json
        - data/vocabulary
        - data/shards
        - data/clusters
      params:
        - training
        - tree_fct
        - finishing
      outs:
        - data/weights/${item}
        - results/curves/${item}.csv

  train-tree-seed:
    matrix:
      model: ${tree_models}
      seed: ${extra_seeds}
    desc: Train Tree-FCT again with another seed
    cmd: exec phrasemill stage train-tree-seed ${item.model} ${item.seed}
    deps:
      - data/fingerprints/train-tree-seed@${item.model}-${item.seed}.json
      - data/vocabulary
      - data/shards
      - data/clusters
    params:
      - training
      - tree_fct
      - finishing
    outs:
      - data/weights/${item.model}-seed${item.seed}
      - results/curves/${item.model}-seed${item.seed}.csv

  train-own:
    foreach: ${own_models}
    do:
      desc: Train a composition module of your own
      cmd: exec phrasemill stage train-own ${key}
      deps:
        - data/fingerprints/train-own@${key}.json
        - data/vocabulary
        - data/shards
        - data/clusters
        - data/phrases
        - data/weights/${fct.start}
      params:
        - own_models.${key}
        - training
        - cphrase
        - fct
      outs:
        - data/weights/${key}
        - results/curves/${key}.csv

  train-own-seed:
    matrix:
      model: ${own_models}
      seed: ${extra_seeds}
    desc: Train a module of your own again with another seed
    cmd: exec phrasemill stage train-own-seed ${item.model} ${item.seed}
    deps:
      - data/fingerprints/train-own-seed@${item.model}-${item.seed}.json
      - data/vocabulary
      - data/shards
      - data/clusters
      - data/phrases
      - data/weights/${fct.start}
    params:
      - own_models.${item.model}
      - training
      - cphrase
      - fct
    outs:
      - data/weights/${item.model}-seed${item.seed}
      - results/curves/${item.model}-seed${item.seed}.csv

  count:
    foreach: ${count_models}
    do:
      desc: Make a baseline from counts
      cmd: exec phrasemill stage count ${item}
      deps:
        - data/fingerprints/count@${item}.json
        - data/parsed
        - data/vocabulary
      params:
        - vocabulary.held_out
      outs:
        - data/weights/${item}

  train-peer:
    foreach: ${peers}
    do:
      desc: Train one of gensim's models on the same tokens
      cmd: exec phrasemill stage train-peer ${item}
      deps:
        - data/fingerprints/train-peer@${item}.json
        - data/vocabulary
        - data/shards
      params:
        - gensim.${item}
        - training.dimension
        - training.seed
        - training.workers
      outs:
        - data/weights/gensim-${item}

  domain-inputs:
    foreach: ${domain_models}
    do:
      desc: Fetch the teacher, trying again if it could not be reached, and read what to tune on
      cmd: exec phrasemill stage domain-inputs ${item}
      deps:
        - data/fingerprints/domain-inputs@${item}.json
      params:
        - domain.teacher
        - domain.pairs
        - domain.synonyms
      outs:
        - data/domain/teacher.json
        - data/domain/synonyms

  lessons:
    foreach: ${domain_models}
    do:
      desc: Choose the domain model's rows, and the texts that its teacher reads
      cmd: exec phrasemill stage lessons ${item}
      deps:
        - data/fingerprints/lessons@${item}.json
        - data/domain/teacher.json
        - data/parsed
        - data/vocabulary
      params:
        - vocabulary.held_out
        - domain.teacher_pieces
        - domain.min_count
        - domain.max_words
      outs:
        - data/domain/rows
        - data/domain/lessons

  teach:
    foreach: ${domain_models}
    do:
      desc: Encode those texts with the teacher
      cmd: exec phrasemill stage teach ${item}
      deps:
        - data/fingerprints/teach@${item}.json
        - data/domain/teacher.json
        - data/domain/lessons
      params:
        - training.device
        - domain.bfloat16
      outs:
        - data/domain/taught

  train-domain:
    foreach: ${domain_models}
    do:
      desc: Train the domain model
      cmd: exec phrasemill stage train-domain ${item}
      deps:
        - data/fingerprints/train-domain@${item}.json
        - data/domain/teacher.json
        - data/domain/synonyms
        - data/domain/rows
        - data/domain/taught
        - data/parsed
      params:
        - domain
        - vocabulary.held_out
        - training.dimension
        - training.seed
        - training.device
        - training.workers
      outs:
        - data/weights/${item}
        - results/curves/${item}.csv

  benchmarks:
    desc: Fetch the benchmarks and the jobs' teacher, trying again what could not be reached
    cmd: exec phrasemill stage benchmarks
    deps:
      - data/fingerprints/benchmarks.json
    params:
      - evaluation.tasks
      - evaluation.pairs
      - evaluation.matching
      - evaluation.search
      - evaluation.teacher_words
      - domain.teacher
    outs:
      - data/benchmarks
      - data/job-teacher.json

  yardstick:
    foreach: ${yardsticks}
    do:
      desc: Encode the benchmarks' texts with a transformer
      cmd: exec phrasemill stage yardstick ${item}
      deps:
        - data/fingerprints/yardstick@${item}.json
        - data/benchmarks
        - data/vocabulary
      params:
        - ${item}
        - evaluation.tasks
        - evaluation.pairs
      outs:
        - data/weights/${item}

  perplexity:
    desc: Score phrase models on held-out documents
    cmd: exec phrasemill stage perplexity
    deps:
      - data/fingerprints/perplexity.json
      - data/weights
      - data/phrases
    params:
      - fct.start
      - word_models
      - controls
      - phrase_models
      - tree_models
      - domain_models
      - own_models
      - count_models
      - extra_seeds
      - extra_dimensions
      - peers
      - yardsticks
    outs:
      - results/perplexity.json

  supervised-inputs:
    desc: Fetch the supervised tasks, trying again those not reached, and note what they use
    cmd: exec phrasemill stage supervised-inputs
    deps:
      - data/fingerprints/supervised-inputs.json
      - data/weights
    params:
      - supervised
      - word_models
      - controls
      - phrase_models
      - tree_models
      - domain_models
      - own_models
      - count_models
      - extra_seeds
      - extra_dimensions
      - peers
      - yardsticks
      - fct.start
    outs:
      - data/supervised/inputs:
          cache: false

  pairs:
    desc: Read, tag and split the supervised tasks
    cmd: exec phrasemill stage pairs
    deps:
      - data/fingerprints/pairs.json
      - data/supervised/inputs/files.json
      - data/parser
      - data/phrases
      - data/vocabulary
    params:
      - supervised.tasks
      - supervised.pairs
      - supervised.ppdb_pack
      - supervised.candidates
      - parser
    outs:
      - data/pairs

  supervised:
    foreach: ${supervised.tasks}
    do:
      desc: Train and score every listed row on one task
      cmd: exec phrasemill stage supervised ${item}
      deps:
        - data/fingerprints/supervised@${item}.json
        - data/supervised/inputs/models.json
        - data/pairs/${item}
        - data/clusters
        - data/phrases
      params:
        - supervised.rows
        - supervised.studies
        - supervised.candidates
        - supervised.learning_rates
        - supervised.epochs
        - supervised.joint_weights
        - supervised.folds
        - supervised.negatives
        - supervised.corpus_phrases
        - supervised.whole_corpus
        - fct.start
        - training.dimension
        - extra_dimensions
        - fct.negatives
        - training.seed
        - own_models
      outs:
        - data/supervised/${item}

  tune:
    foreach: ${supervised.pairs}
    do:
      desc: Train and score every listed row on a file of your own pairs, and keep the best
      cmd: exec phrasemill stage tune ${key}
      deps:
        - data/fingerprints/tune@${key}.json
        - data/supervised/inputs/models.json
        - data/pairs/${key}
        - data/clusters
        - data/phrases
      params:
        - supervised.rows
        - supervised.studies
        - supervised.candidates
        - supervised.learning_rates
        - supervised.epochs
        - supervised.joint_weights
        - supervised.folds
        - supervised.negatives
        - supervised.corpus_phrases
        - supervised.whole_corpus
        - fct.start
        - training.dimension
        - extra_dimensions
        - fct.negatives
        - training.seed
        - own_models
      outs:
        - data/supervised/${key}

  variants:
    desc: Save each word model again with SIF or finishing
    cmd: exec phrasemill stage variants
    deps:
      - data/fingerprints/variants.json
      - data/weights
    params:
      - word_models
      - controls
      - phrase_models
      - tree_models
      - domain_models
      - own_models
      - count_models
      - extra_seeds
      - extra_dimensions
      - peers
      - yardsticks
      - evaluation.extra_rows
      - finishing
    outs:
      - data/variants

  evaluate:
    desc: Score the listed models on the benchmarks
    cmd: exec phrasemill stage evaluate
    deps:
      - data/fingerprints/evaluate.json
      - data/weights
      - data/variants
      - data/benchmarks
      - data/parser
      - data/parsed
      - data/vocabulary
    params:
      - word_models
      - controls
      - phrase_models
      - tree_models
      - domain_models
      - own_models
      - count_models
      - extra_seeds
      - extra_dimensions
      - peers
      - yardsticks
      - evaluation.tasks
      - evaluation.pairs
      - evaluation.extra_rows
      - evaluation.analyses
      - evaluation.neighbours_of
      - evaluation.plf_words
      - finishing
      - parser
      - vocabulary.held_out
    outs:
      - results/scores

  jobs:
    desc: Score the models and the baselines on your own matching and search jobs
    cmd: exec phrasemill stage jobs
    deps:
      - data/fingerprints/jobs.json
      - data/weights
      - data/supervised
      - data/inventory
      - data/job-teacher.json
    params:
      - word_models
      - controls
      - phrase_models
      - tree_models
      - domain_models
      - own_models
      - count_models
      - extra_seeds
      - extra_dimensions
      - peers
      - yardsticks
      - evaluation.matching
      - evaluation.search
      - evaluation.teacher_words
      - supervised.pairs
      - training.device
      - domain.bfloat16
    outs:
      - results/jobs

  package:
    desc: Give each model its phrase inventory and its card
    cmd: exec phrasemill stage package
    deps:
      - data/fingerprints/package.json
      - data/parsed/manifest.json
      - data/weights
      - data/variants
      - data/inventory
      - data/supervised
      - results/scores
      - results/jobs
    params:
      - word_models
      - controls
      - phrase_models
      - tree_models
      - domain_models
      - own_models
      - count_models
      - extra_seeds
      - extra_dimensions
      - peers
      - yardsticks
      - evaluation.extra_rows
      - supervised.pairs
      - corpus.sources
      - parser.models
      - vocabulary
    outs:
      - models

  report:
    desc: Write the metrics, the tables and the report
    cmd: exec phrasemill stage report
    deps:
      - data/fingerprints/report.json
      - data/documents/manifest.json
      - data/parsed/manifest.json
      - data/vocabulary/manifest.json
      - data/supervised
      - results/scores
      - results/jobs
      - results/perplexity.json
      - results/curves
    params:
      - word_models
      - controls
      - phrase_models
      - tree_models
      - domain_models
      - own_models
      - count_models
      - extra_seeds
      - extra_dimensions
      - peers
      - yardsticks
      - supervised.tasks
      - supervised.pairs
      - supervised.ppdb_pack
    outs:
      - results/tables
      - results/report.html
    metrics:
      - results/metrics.json

plots:
  - results/curves:
      template: simple
      x: progress
      y: loss
      x_label: passes
      y_label: mean loss of a prediction

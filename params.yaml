# Ten settings matter most, and they come first: corpus.sources, corpus.text_column, corpus.max_words,
# parser.models, word_models, phrase_models, tree_models, vocabulary.min_count, training.dimension,
# training.workers. The rest can stay as they are.

corpus:
  sources: ['catalogue:quick-start']  # files, folders, globs, URLs, catalogue:wikipedia
  text_column: []  # the text's column in tables and JSON, such as body or title+text; [] detects it
  max_words: null  # stop at about this many words; null reads all
  exclude: [readme, readme.*, '0readme.*', 'licen[cs]e', 'licen[cs]e.*', '*.dtd', '*sums', '*sums.txt']  # names to skip inside folders and archives, in any case
  quarantine: {}  # files that retrain set aside, {name: digest}; each is read again once it changes
  format: auto  # auto tells each file's format from its content
  encoding: auto  # auto reads UTF-8, UTF-16 and Windows-1252; or name one, such as cp1250
  plain_document: file  # a document of plain text is a file, a line or a paragraph
  line_breaks: auto  # auto joins hard-wrapped lines; keep joins none; join joins all up to a blank line
  gigaword_types: [story]  # any of story, multi, advis, other
  keep_private: false  # true leaves e-mail addresses, phone and card numbers and secret links in the text
  max_broken_share: 0.05  # fail if more of the records are broken
  shard_words: 100000  # mean words in a shard
  wikipedia:  # the dump of catalogue:wikipedia
    wiki: simplewiki  # such as enwiki
    date: latest  # latest, or a dump's date as YYYYMMDD

parser:
  models: bundled  # bundled, fast, stanza (the published models) or a folder
  device: cpu  # cpu, cuda or cuda:N
  int8: true  # run the span model in 8-bit integers on x86 CPUs: faster
  max_sentence_tokens: 120  # longer sentences are split

word_models: [skipgram, cbow, cphrase]  # FCT, Tree-FCT and the supervised tasks need skipgram
phrase_models: [fct-lm, sum-lm]  # sum-lm is FCT's baseline; fct-hs and sum-hs use the hierarchical softmax
tree_models: [tree-fct]  # C-PHRASE with learned weights

vocabulary:
  min_count: 5  # rarer words get no vector
  max_words: 1000000  # keep at most this many, the commonest
  held_out: 0.02  # share of documents kept out of all training

training:
  dimension: 300  # the length of each vector
  workers: 1  # training threads; results repeat exactly only with 1
  seed: 1
  device: cpu  # cpu, cuda or cuda:N
  step_blocks: auto  # batch size; above 1 uses autograd; auto is compiled SGD on a CPU, and 1024 on a GPU
  adagrad_rate: 0.18  # the word models' learning rate under autograd
  initial_vectors: null  # a word2vec, GloVe or fastText file to start from; its words join the vocabulary

controls: []  # cphrase-random is C-PHRASE over random trees
domain_models: [domain]  # the model for matching and search; it downloads domain.teacher
own_models: {}  # your own compositions: {NAME: mine.MaxPool}, from mine.py; see docs/extending.md
count_models: []  # dual-space is a supervised baseline
extra_seeds: []  # train the word models and Tree-FCT again with each of these seeds
extra_dimensions: []  # train fct.start again at these sizes, for the RNN rows and the dimensions study
peers: []  # gensim's skipgram, cbow, fasttext; needs the peers extra
yardsticks: []  # minilm is a transformer, shown for scale

trees:
  unary: collapse  # collapse unary chains, or keep each link as a node one level taller

clusters:
  count: 200  # k-means clusters of the skip-gram vectors

phrases:
  max_words: 10  # longer base noun phrases are left out
  window: 5  # context words on each side

inventory:
  min_count: 3  # rarer noun phrases are not listed for search
  min_association: 0.15  # normalised PMI: 0 is chance, 1 always together
  max_words: 5  # longer phrases are not listed
  max_phrases: 100000  # list at most this many, the commonest
  max_abbreviations: 100000  # keep at most this many, the most often defined

skipgram:
  epochs: auto  # auto is 10 up to 60M tokens, and falls to 1 at 400M
  learning_rate: 0.05  # SGD's first rate, which falls linearly
  window: 5  # the most context words on each side
  negatives: 10
  subsample: 0.0001  # words above this frequency are subsampled; 0 keeps all

cbow:
  epochs: auto  # auto is 10 up to 60M tokens, and falls to 1 at 400M
  learning_rate: auto  # SGD's first rate; auto is 0.1, or 0.05 if all passes read over 150M tokens
  window: 5  # the most context words on each side
  negatives: 5
  subsample: 0.0001  # words above this frequency are subsampled; 0 keeps all

cphrase:
  epochs: auto  # auto is 10 up to 60M tokens, and falls to 1 at 400M
  learning_rate: 0.025  # SGD's first rate, which falls linearly
  window: 5  # c1: a constituent of height h sees c1 + h * c2 words
  negatives: 10
  subsample: 0.0001  # words above this frequency are subsampled; 0 keeps all
  window_growth: 2  # c2: more context words for each level of height
  min_height: 0  # train only constituents at least this tall; a word has height 0
  max_height: null  # train only constituents at most this tall; null is no limit

fct:
  start: skipgram  # the word model that FCT starts from
  epochs: 1
  learning_rate: 0.01  # the first rate, which falls linearly
  negatives: 15  # noise words for each context word

tree_fct:
  epochs: auto  # auto is 10 up to 60M tokens, and falls to 1 at 400M
  learning_rate: 0.025  # SGD's first rate, which falls linearly
  window: 5  # c1: a constituent of height h sees c1 + h * c2 words
  negatives: 10
  subsample: 0.0001  # words above this frequency are subsampled; 0 keeps all
  window_growth: 2  # c2: more context words for each level of height
  min_height: 0  # train only constituents at least this tall; a word has height 0
  max_height: null  # train only constituents at most this tall; null is no limit
  weight_rate: 0.1  # AdaGrad's learning rate for the word weights; 0 gives C-PHRASE
  strength: 0.3  # encode raises the learned weights to this power
  first_word: 0.2  # added to the log weight of a noun or adjective that opens a text

domain:
  teacher: sentence-transformers/all-MiniLM-L6-v2  # a sentence-transformers folder, or name[@revision] on the hub; null uses none
  pairs: []  # files of pairs that mean the same, to tune on
  synonyms: []  # dictionaries to tune on: names that share an id mean the same
  teacher_pieces: 800000  # word pieces of phrases and sentences that the teacher reads, at most
  min_count: 2  # rarer words are spelt from pieces
  max_words: 30000  # give a row to at most this many words, the commonest
  bfloat16: true  # run the teacher in bfloat16 on CPUs that have it: faster
  fit_epochs: 5  # passes that fit sums of rows to the teacher's vectors
  fit_rate: 0.01  # AdaGrad's learning rate in those
  contrast_steps: 600  # batches in which a sentence must find its passage
  contrast_words: 2000000  # those read about this many words at most
  contrast_rate: 0.35  # AdaGrad's highest rate in those, in mean row lengths
  tune_epochs: 10  # passes over pairs and synonyms
  tune_rate: 0.1  # AdaGrad's rate in those, in mean row lengths
  temperature: 0.12  # cosines are divided by this before the softmax

finishing:  # for tree-fct, and for the +finished row of each word model
  output_share: 0.5  # a word's vector = its input vector + this * its output vector
  whitening: 0.4  # 0 only centres the vectors, 1 whitens them fully; null does neither
  spelling: true  # character n-grams help rare words and stand in for unknown ones

supervised:
  tasks: [wordnet, ppdb, semeval, turney]  # also ppdb-ngram and bird
  pairs: {}  # your own: {NAME: pairs.csv} is scored like a task and makes models/fct-NAME
  ppdb_pack: null  # a raw PPDB 1.0 or 2.0 pack for ppdb-ngram
  rows: [sum, weighted-sum, fct, fct-lm, fct-pipeline, fct-joint, tree-fct-tuned]  # also sum-tuned, fct-fixed, rae, and rnn-50 or rnn-200 with or without -fixed
  studies: []  # tags-only, initialisation, accurate-subset, ablation, dimensions, speed
  candidates: [1000, 100000]  # rank against this many words or phrases, as well as against 10,000
  learning_rates: [0.01, 0.05]  # the rates to try; each row takes its best on development data
  epochs: [1, 2, 3]  # the epochs after which a row may stop; it may also not train
  joint_weights: [0.01]  # ratios to try of the language model's rate to the task's
  folds: 1  # without a development split, score this many of five folds
  negatives: 15  # noise items for each pair of a ranking task
  corpus_phrases: 20000  # corpus phrases that fct-joint and rae train on; null is all, in each epoch
  whole_corpus: []  # tasks on which fct-joint reads all phrases in each epoch, whatever corpus_phrases is

evaluation:
  matching: {}  # your own job: {NAME: {matches: known.csv, dictionary: terms.csv}}; see docs/jobs.md
  search: {}  # {NAME: BEIR_FOLDER}, or {NAME: {documents: docs/, queries: FILE, qrels: FILE}}
  teacher_words: 3000000  # the teacher is a baseline on jobs of at most this many words
  tasks: [men, wss, wsr, rg, ap, esslli, an, simlex, bird, turney5, turney10, semeval, ppdb, sick-r, sick-e, msrvid, onwn1, onwn2, sst, stsb, men-dev, ppdb-dev, turney-dev, sick-dev, sst-dev, stsb-dev]  # tune only on those that end in -dev
  pairs: {}  # your own rated pairs: {NAME: rated.csv} is scored like a task
  extra_rows: [sif, finished]  # more rows for each word model; also pv-dbow and plf
  analyses: [lengths, neighbours]  # lengths compares the vectors of cphrase and cbow
  neighbours_of: [civil, war, 'civil war']  # the words and phrases of the neighbour table
  plf_words: 50000000  # PLF counts in about this many words at most

warm_start:
  enabled: true  # retrain goes on from the current release; false trains afresh
  release: null  # the release to start from; retrain pins it
  replay: 1.0  # words of old text to train on for each word of new text
  gain: 1.0  # a word's update scale = min(1, gain * relative change in its count)

gate:
  models: []  # the models that must pass; [] means all
  tasks: [men-dev, stsb-dev]  # benchmarks to compare releases on
  pairs: []  # files of your own rated pairs to compare releases on
  jobs: null  # those of evaluation.matching and evaluation.search to compare on; null means all
  max_mean_loss: 1.0  # reject if the mean score falls by more points than this, beyond noise
  max_task_loss: 3.0  # the same limit for the score on any one task
  min_overlap: 0.8  # reject if queries find a smaller share of their 10 neighbours in the base's index
  max_unknown_rise: 0.2  # reject if a new file's share of unknown words exceeds the old text's by more
  max_dropped_rise: 0.15  # the same limit for the share of dropped records
  quarantine: true  # add new files that break those two limits to corpus.quarantine
  max_shrink: 0.05  # reject if the corpus shrinks by a larger share
  allow_shrink_from: null  # accept any shrinking while this release, such as v3, is current

releases:
  base: null  # releases are aligned to this one; retrain sets it; new starts another vector space
  keep: 3  # how many promoted releases to keep, and how many rejected ones

gensim:
  skipgram:
    epochs: auto  # auto is 10 up to 60M tokens, and falls to 1 at 400M
    learning_rate: 0.05  # SGD's first rate, which falls linearly
    window: 5  # the most context words on each side
    negatives: 10
    subsample: 0.0001  # words above this frequency are subsampled; 0 keeps all
  cbow:
    epochs: auto  # auto is 10 up to 60M tokens, and falls to 1 at 400M
    learning_rate: auto  # SGD's first rate; auto is 0.1, or 0.05 if all passes read over 150M tokens
    window: 5  # the most context words on each side
    negatives: 5
    subsample: 0.0001  # words above this frequency are subsampled; 0 keeps all
  fasttext:
    epochs: auto  # auto is 10 up to 60M tokens, and falls to 1 at 400M
    learning_rate: 0.05  # SGD's first rate, which falls linearly
    window: 5  # the most context words on each side
    negatives: 10
    subsample: 0.0001  # words above this frequency are subsampled; 0 keeps all
    buckets: 2000000  # n-grams are hashed to this many vectors

minilm:
  source: sentence-transformers/all-MiniLM-L6-v2  # its name on the Hugging Face hub, or a folder with its files

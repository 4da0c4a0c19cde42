"""One record for each task, under the papers' names and in the order of their tables."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["word", "phrase", "sentence", "own"]


@dataclass(frozen=True, init=False)
class Source:
    """A benchmark: its files in the catalogue, and the function that is given their paths."""

    name: str
    reader: str
    files: tuple[str, ...]

    def __init__(self, name: str, reader: str = "", *files: str) -> None:
        vars(self).update(name=name, reader=reader, files=tuple(f"benchmarks/{file}" for file in files))


@dataclass(frozen=True)
class Task:
    title: str
    source: Source
    level: Level = "phrase"
    method: str = ""
    """The `Method` that scores vectors as they are. A tuned task has none: its pairs choose the measure."""
    split: str = "test"

    @property
    def benchmark(self) -> str:
        return self.source.name


_WORD_SPEARMAN = "evaluation.tasks.similarity:WORD_SPEARMAN"
_WORD_PEARSON = "evaluation.tasks.similarity:WORD_PEARSON"
_TEXT_SPEARMAN = "evaluation.tasks.similarity:TEXT_SPEARMAN"
_TEXT_PEARSON = "evaluation.tasks.similarity:TEXT_PEARSON"
_WITH_CUES = "evaluation.tasks.cues:TEXT_PEARSON_WITH_CUES"
_CATEGORIES = "evaluation.tasks.categories:CATEGORIES"
_ANALOGIES = "evaluation.tasks.analogies:ANALOGIES"
_FIVE_CHOICES = "evaluation.tasks.phrases:FIVE_CHOICES"
_TEN_CHOICES = "evaluation.tasks.phrases:TEN_CHOICES"
_DECISIONS = "evaluation.tasks.phrases:DECISIONS"
_RANKS = "evaluation.tasks.phrases:RANKS"
_ENTAILMENT = "evaluation.tasks.classifiers:ENTAILMENT"
_SENTIMENT = "evaluation.tasks.classifiers:SENTIMENT"

_SPLITS = ("train", "dev", "test")
_SICK_FILES = [f"sick/SICK_{part}.txt" for part in ("train", "trial", "test_annotated")]
_STSB_FILES = [f"stsbenchmark/sts-{split}.csv" for split in _SPLITS]
_ONWN2_FILES = [f"sts2013/STS.{part}.OnWN.txt" for part in ("input", "gs")]
_PPDB_FILES = [f"ppdb_b2u/ppdb.xxl.b2u.{split}" for split in _SPLITS]
_SEMEVAL_FILES = ["semeval2013/en.trainSet", "semeval2013/en.testSet"]
_TURNEY_FILES = ["turney2012/jair.train", "turney2012/jair.test"]
_PPDB2_FILES = [
    *(f"ppdb2_human/{name}-sample.tsv" for name in ("ppdb", "wiki")),
    *(f"ppdb2_pairs/{name}.json" for name in ("ppdb", "ppdb_filtered")),
]

_read_word_pairs = "evaluation.benchmarks.words:read_word_pairs"
_read_sts = "evaluation.benchmarks.sentences:read_sts"
_MEN = Source("men", "evaluation.benchmarks.words:read_men", "men/MEN_dataset_natural_form_full")
_WSS = Source("wss", _read_word_pairs, "wordsim353/wordsim_similarity_goldstandard.txt")
_WSR = Source("wsr", _read_word_pairs, "wordsim353/wordsim_relatedness_goldstandard.txt")
_RG = Source("rg", _read_word_pairs, "rg65/EN-RG-65.txt")
_AP = Source("ap", "evaluation.benchmarks.words:read_almuhareb_poesio", "ap/ap.csv")
_ESSLLI = Source("esslli", "evaluation.benchmarks.words:read_esslli", "esslli2008/ESSLLI08_Nouns.rda")
_AN = Source("an", "evaluation.benchmarks.words:read_analogies", "google_analogies/questions-words.txt")
_SIMLEX = Source("simlex", "evaluation.benchmarks.words:read_simlex", "simlex999/SimLex-999.txt")
_BIRD = Source("bird", "evaluation.benchmarks.phrases:read_bird", "bird/BiRD.txt")
_TURNEY = Source("turney", "evaluation.benchmarks.phrases:read_turney", *_TURNEY_FILES[1:])
_TURNEY_DEV = Source(
    "turney-dev", "evaluation.benchmarks.phrases:read_turney_development", *_TURNEY_FILES[:1]
)
_SEMEVAL = Source("semeval", "evaluation.benchmarks.phrases:read_semeval", *_SEMEVAL_FILES)
_PPDB = Source("ppdb", "evaluation.benchmarks.phrases:read_ppdb", *_PPDB_FILES[1:])
_SICK = Source("sick", "evaluation.benchmarks.sentences:read_sick", *_SICK_FILES)
_SICK_DEV = Source("sick-dev", "evaluation.benchmarks.sentences:read_sick_development", *_SICK_FILES[:2])
_MSRVID = Source("msrvid", "evaluation.benchmarks.sentences:read_msrvid", *_STSB_FILES)
_ONWN1 = Source("onwn1", _read_sts, *(f"sts2012/STS.{part}.surprise.OnWN.txt" for part in ("input", "gs")))
_ONWN2 = Source("onwn2", "evaluation.benchmarks.sentences:read_onwn2", *_ONWN2_FILES, *_STSB_FILES)
_SST = Source(
    "sst", "evaluation.benchmarks.sentences:read_sst", *(f"sst/stsa.binary.{split}" for split in _SPLITS)
)
_STSB = Source("stsb", "evaluation.benchmarks.sentences:read_sts_benchmark", *_STSB_FILES[1:])

TASKS = {
    "men": Task("MEN, test split", _MEN, "word", _WORD_SPEARMAN),
    "wss": Task("WordSim-353, similarity", _WSS, "word", _WORD_SPEARMAN),
    "wsr": Task("WordSim-353, relatedness", _WSR, "word", _WORD_SPEARMAN),
    "rg": Task("Rubenstein and Goodenough", _RG, "word", _WORD_PEARSON),
    "ap": Task("Almuhareb and Poesio's categories", _AP, "word", _CATEGORIES),
    "esslli": Task("ESSLLI 2008 concrete nouns", _ESSLLI, "word", _CATEGORIES),
    "an": Task("Semantic analogies", _AN, "word", _ANALOGIES),
    "simlex": Task("SimLex-999", _SIMLEX, "word", _WORD_SPEARMAN),
    "bird": Task("BiRD, all rated bigrams", _BIRD, "phrase", _TEXT_PEARSON),
    "turney5": Task("Turney's noun-modifier questions, 5 choices", _TURNEY, "phrase", _FIVE_CHOICES),
    "turney10": Task("Turney's noun-modifier questions, 10 choices", _TURNEY, "phrase", _TEN_CHOICES),
    "semeval": Task("SemEval-2013 task 5a", _SEMEVAL, "phrase", _DECISIONS),
    "ppdb": Task("PPDB, bigram to word", _PPDB, "phrase", _RANKS),
    "sick-r": Task("SICK relatedness", _SICK, "sentence", _TEXT_PEARSON),
    "sick-e": Task("SICK entailment", _SICK, "sentence", _ENTAILMENT),
    "msrvid": Task("STS 2012 video descriptions", _MSRVID, "sentence", _WITH_CUES),
    "onwn1": Task("STS 2012 glosses", _ONWN1, "sentence", _TEXT_PEARSON),
    "onwn2": Task("STS 2013 glosses", _ONWN2, "sentence", _WITH_CUES),
    "sst": Task("Stanford Sentiment Treebank, binary", _SST, "sentence", _SENTIMENT),
    "stsb": Task("STS Benchmark, test split", _STSB, "sentence", _TEXT_PEARSON),
    "men-dev": Task("MEN, development split", _MEN, "word", _WORD_SPEARMAN, "dev"),
    "ppdb-dev": Task("PPDB, development split", _PPDB, "phrase", _RANKS, "dev"),
    "turney-dev": Task("Turney's training questions, 10 choices", _TURNEY_DEV, "phrase", _TEN_CHOICES, "dev"),
    "sick-dev": Task("SICK relatedness, train and trial", _SICK_DEV, "sentence", _TEXT_PEARSON, "dev"),
    "sst-dev": Task("Sentiment Treebank, development split", _SST, "sentence", _SENTIMENT, "dev"),
    "stsb-dev": Task("STS Benchmark, development split", _STSB, "sentence", _TEXT_PEARSON, "dev"),
}
"""`evaluation.tasks`: every model is scored on these as it is."""

TUNED_TASKS = {
    "wordnet": Task(
        "WordNet, multiword noun to synonym", Source("wordnet", "evaluation.benchmarks.wordnet:read_wordnet")
    ),
    "ppdb": Task(
        "PPDB, bigram to word (the paper's Table 6)",
        Source("ppdb", "evaluation.benchmarks.phrases:ppdb_pairs", *_PPDB_FILES),
    ),
    "semeval": Task(
        "SemEval-2013 task 5a (the paper's Table 7)",
        Source("semeval", "evaluation.benchmarks.phrases:semeval_pairs", *_SEMEVAL_FILES),
    ),
    "turney": Task(
        "Turney's noun-modifier questions (the paper's Table 7)",
        Source("turney", "evaluation.benchmarks.phrases:turney_pairs", *_TURNEY_FILES),
    ),
    "ppdb-ngram": Task(
        "PPDB, n-gram to n-gram (after the paper's Table 8)",
        Source("ppdb-ngram", "evaluation.benchmarks.ppdb:sample_pairs", *_PPDB2_FILES),
    ),
    "bird": Task(
        "BiRD, relatedness of bigrams",
        Source("bird", "evaluation.benchmarks.phrases:bird_pairs", "bird/BiRD.txt"),
    ),
}
"""`supervised.tasks`: rows are trained on these. Each reader is given the parser before the paths."""

MEANS = ("word-mean", "phrase-mean", "sentence-mean", "own-mean", "dev-mean")


def rated_pairs_task(name: str) -> Task:
    """A user's file. As with ours, a name that ends in -dev is for tuning."""
    split = "dev" if name.endswith("-dev") else "test"
    return Task("Your own pairs", Source(name), "own", _TEXT_SPEARMAN, split)

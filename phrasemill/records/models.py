"""One record for each model. The settings, the stages, evaluation, packaging and the report all ask it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from phrasemill.workspace import layout

SIF, FINISHED, UNFINISHED = "+sif", "+finished", "+unfinished"
VARIANTS = {
    FINISHED: "That model's vectors, finished as tree-fct's are.",
    UNFINISHED: "That model's learned weights alone, with no finishing and no lead for the first word.",
    SIF: "SIF (Arora et al. 2017): that model's words weighted by rarity, less the common direction.",
}
"""What may follow a model's name in the name of a row."""


@dataclass(frozen=True)
class Family:
    """Rows that stand together in the tables."""

    title: str = ""
    is_ranked: bool = True
    """False if they learnt from other text. They are then set apart, and never a task's winner."""


THIS_RUN = Family()
PEERS = Family("gensim, on the same tokens")
PRETRAINED = Family("For scale: pretrained on other text", is_ranked=False)
TAUGHT = Family("The domain model: this corpus, and any teacher that it names", is_ranked=False)


@dataclass(frozen=True, kw_only=True)
class ModelRecord:
    name: str
    """Of its row, and of its folders in `data/weights` and `models`."""
    description: str
    listed_in: str
    """The setting that switches it on. A stage that is repeated over that list trains it."""
    listed_as: str = ""  # if not by its name
    module: str = ""
    """Its `nn.Module`, which a stage that trains several models is handed."""
    composition: str = ""
    """The user's class, for a model of `own_models`."""
    encoder: str = "evaluation.encoders:saved_model"
    """The function that opens it for scoring, from this record and a `RowSetup`. Empty gives it no row."""
    start: str = ""
    """The model whose folder it opens, if it has none of its own."""
    family: Family = THIS_RUN
    is_packaged: bool = True
    """It has a loss curve, and gets a folder in `models`."""
    is_released: bool = True
    """If packaged, it is also in each release."""
    has_sif: bool = True
    finishing: str = ""
    """The variant that shows what finishing adds: FINISHED, or UNFINISHED if it is finished already."""
    has_extra_seeds: bool = False
    has_neighbours: bool = False
    has_perplexity: bool = False
    has_negatives: bool = True
    least_count: int = 20
    """Rarer terms' vectors are mostly noise, so releases are not aligned on them."""
    predicts_from: str = ""  # for the table of perplexities
    sentences_only: bool = False
    rivals: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The rows that it sets out to beat, and those that its variants do. A row with none is a baseline."""
    plots_rivals: bool = False
    is_headline: bool = False
    """Its means are tested against every other row's. This is fixed here, so that no score decides it."""
    gives_way_to: str = ""  # as the headline

    def variants(self, extra_rows: Collection[str]) -> list[str]:
        """The names of its other rows, each after the row that it is made from."""
        sif = [SIF] if self.has_sif and "sif" in extra_rows else []
        # A peer always gets what Tree-FCT gets.
        is_shown = self.finishing and ("finished" in extra_rows or self.family == PEERS)
        others = [FINISHED, *(FINISHED + own for own in sif)] if self.finishing == FINISHED else [UNFINISHED]
        return [self.name + suffix for suffix in (*sif, *(others if is_shown else []))]


_SKIPGRAM = ModelRecord(
    name="skipgram",
    description="Skip-gram; a text is the sum of its words.",
    listed_in="word_models",
    module="training.models.skipgram:SkipGram",
    finishing=FINISHED,
    has_extra_seeds=True,
    has_neighbours=True,
    predicts_from="SUM of skip-gram vectors",
)
_CBOW = replace(
    _SKIPGRAM,
    name="cbow",
    description="C-BOW; a text is the sum of its words.",
    module="training.models.cbow:Cbow",
    predicts_from="SUM of C-BOW vectors",
)
_CPHRASE = ModelRecord(
    name="cphrase",
    description="C-PHRASE (Pham et al. 2015): every constituent of a parse predicts its context.",
    listed_in="word_models",
    module="training.models.cphrase:Cphrase",
    finishing=FINISHED,
    has_extra_seeds=True,
    has_neighbours=True,
    rivals={
        "": ["skipgram", "cbow", "cphrase-random", "pv-dbow", "plf"],
        **{
            suffix: [name + suffix for name in ("skipgram", "cbow", "cphrase-random")]
            for suffix in (SIF, FINISHED, FINISHED + SIF)
        },
    },
    plots_rivals=True,
    is_headline=True,
    gives_way_to="tree-fct",
)
_SUM_LM = ModelRecord(
    name="sum-lm",
    description="FCT's baseline: the same extra pass, with one learned scale in place of features.",
    listed_in="phrase_models",
    module="training.models.fct:ScaledSum",
    has_sif=False,
    has_perplexity=True,
    predicts_from="SUM after FCT's extra pass, with a learned scale",
)


def _peer(name: str, description: str) -> ModelRecord:
    return ModelRecord(
        name=layout.peer_name(name),
        description=description,
        listed_in="peers",
        listed_as=name,
        family=PEERS,
        is_packaged=False,
        finishing=FINISHED,
    )


_RECORDS = [
    _SKIPGRAM,
    _CBOW,
    _CPHRASE,
    ModelRecord(
        name="cphrase-random",
        description="The control: C-PHRASE over random trees. The gap to cphrase is what syntax adds.",
        listed_in="controls",
        module="training.models.cphrase_random:RandomTreeCphrase",
        finishing=FINISHED,
        has_extra_seeds=True,
    ),
    replace(
        _SUM_LM,
        name="fct-lm",
        description="FCT (Yu and Dredze 2015), trained from skip-gram to predict a noun phrase's context.",
        module="training.models.fct:Fct",
        predicts_from="FCT",
        rivals={"": ["sum-lm"]},
    ),
    _SUM_LM,
    replace(
        _SUM_LM,
        name="fct-hs",
        description="FCT trained with the hierarchical softmax in place of NCE.",
        module="training.models.fct:HierarchicalFct",
        has_negatives=False,
        predicts_from="FCT, under the hierarchical softmax",
        rivals={"": ["sum-hs"]},
    ),
    replace(
        _SUM_LM,
        name="sum-hs",
        description="FCT's baseline under the hierarchical softmax.",
        module="training.models.fct:HierarchicalSum",
        has_negatives=False,
        predicts_from="SUM with a learned scale, under the hierarchical softmax",
    ),
    ModelRecord(
        name="tree-fct",
        description="C-PHRASE with learned word weights, finished with output vectors and character n-grams.",
        listed_in="tree_models",
        finishing=UNFINISHED,
        has_extra_seeds=True,
        has_neighbours=True,
        rivals={
            "": ["cphrase", "cphrase+sif", "cphrase+finished"],
            SIF: ["tree-fct", "cphrase+finished+sif"],
            UNFINISHED: ["cphrase"],
        },
        is_headline=True,
    ),
    ModelRecord(
        name="domain",
        description="One table of words and pieces, taught by a sentence encoder and by the corpus.",
        listed_in="domain_models",
        family=TAUGHT,
        has_sif=False,
        has_neighbours=True,
        least_count=0,
    ),
    ModelRecord(
        name="dual-space",
        description="Turney's (2012) Dual Space, which only the supervised tasks score.",
        listed_in="count_models",
        encoder="",
        is_packaged=False,
        has_sif=False,
    ),
    ModelRecord(
        name="pv-dbow",
        description="A paragraph vector fitted to each sentence, against skip-gram's frozen output vectors.",
        listed_in="evaluation.extra_rows",
        encoder="evaluation.baselines.paragraph_vectors:encoder",
        start="skipgram",
        is_packaged=False,
        has_sif=False,
        sentences_only=True,
    ),
    ModelRecord(
        name="plf",
        description="The practical lexical function model (Paperno et al. 2014): count vectors and matrices.",
        listed_in="evaluation.extra_rows",
        encoder="evaluation.baselines.plf.building:encoder",
        is_packaged=False,
        has_sif=False,
        sentences_only=True,
    ),
    _peer("skipgram", "gensim's skip-gram on the same tokens; a text is the sum of its words."),
    _peer("cbow", "gensim's C-BOW on the same tokens, summed."),
    _peer(
        "fasttext",
        "gensim's fastText on the same tokens, summed. Unknown words get their n-grams' mean.",
    ),
    ModelRecord(
        name="minilm",
        description="all-MiniLM-L6-v2, a transformer pretrained on far more text. It is never ranked.",
        listed_in="yardsticks",
        encoder="evaluation.yardstick.stored:encoder",
        family=PRETRAINED,
        is_packaged=False,
        has_sif=False,
    ),
]
MODELS = {record.name: record for record in _RECORDS}

LENGTHS_COMPARED = (_CPHRASE.name, _CBOW.name)
"""The pair whose vector lengths Pham et al. (2015) compare."""


def choices(key: str) -> dict[str, ModelRecord]:
    """What the setting may list."""
    return {one.listed_as or one.name: one for one in MODELS.values() if one.listed_in == key}


def own_record(name: str, composition: str, objective: str) -> ModelRecord:
    """Its rivals are our models with the same objective."""
    title, rivals = {"cphrase": ("C-PHRASE", ["cphrase"]), "fct": ("FCT", ["fct-lm", "sum-lm"])}[objective]
    return ModelRecord(
        name=name,
        description=f"Your {composition}, trained under the {title} objective.",
        listed_in="own_models",
        composition=composition,
        is_released=False,  # a release must open without the workspace's code
        has_sif=False,
        has_extra_seeds=True,
        has_neighbours=True,
        has_perplexity=True,
        predicts_from=composition,
        rivals={"": rivals},
        plots_rivals=True,
        is_headline=True,
    )

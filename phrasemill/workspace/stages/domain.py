"""The stages that make the `domain` model. `domain_models` switches them on."""

from phrasemill.settings.domain import DomainInputSettings, LessonSettings
from phrasemill.workspace import layout
from phrasemill.workspace.declaration import Call, Cost, Part, Stage
from phrasemill.workspace.stages.corpus import HELD_OUT

_LIST = "domain_models"

STAGES = [
    Stage(
        name="domain-inputs",
        description="Fetch the teacher, trying again if it could not be reached, and read what to tune on",
        function="domain_inputs:run",
        foreach=_LIST,
        settings={"inputs": Part("domain", DomainInputSettings)},
        checks=[Call("domain_inputs:check", "domain", "models", _LIST)],
        outside={"domain.teacher": Call("teacher:folder_digest", "domain.teacher")},
        writes=[layout.TEACHER, layout.DOMAIN_SYNONYMS],
        retries=[Call("evaluation.retrying:domain_teacher")],
    ),
    Stage(
        name="lessons",
        description="Choose the domain model's rows, and the texts that its teacher reads",
        function="pipeline.stages.lessons:run",
        foreach=_LIST,
        settings={"held_out": HELD_OUT, "own": Part("domain", LessonSettings)},
        reads=[layout.TEACHER, layout.PARSED, layout.VOCABULARY],
        writes=[layout.ROWS, layout.LESSONS],
        cost=Cost("beam"),
    ),
    Stage(
        name="teach",
        description="Encode those texts with the teacher",
        function="pipeline.stages.teach:run",
        foreach=_LIST,
        settings={"device": "training.device", "bfloat16": "domain.bfloat16"},
        reads=[layout.TEACHER, layout.LESSONS],
        writes=[layout.TAUGHT],
        cost=Cost("teacher"),
    ),
    Stage(
        name="train-domain",
        description="Train the domain model",
        function="training.domain.stage:run",
        foreach=_LIST,
        settings={
            "own": "domain",
            "held_out": HELD_OUT,
            **{name: f"training.{name}" for name in ("dimension", "seed", "device", "workers")},
        },
        checks=[Call("training.checks:check_training_device", "training.device")],
        reads=[layout.TEACHER, layout.DOMAIN_SYNONYMS, layout.ROWS, layout.TAUGHT, layout.PARSED],
        writes=[layout.WEIGHTS / "${item}", layout.CURVES / "${item}.csv"],
        warm=True,
        cost=Cost("trainer", tables=6, most_words="domain.contrast_words"),
    ),
]

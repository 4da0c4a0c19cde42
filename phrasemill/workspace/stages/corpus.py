"""The stages from raw text to what the trainers read."""

from phrasemill.workspace import layout
from phrasemill.workspace.declaration import Call, Cost, Stage

HELD_OUT = "vocabulary.held_out"
WITH_SKIPGRAM = "has_skipgram"

STAGES = [
    Stage(
        name="parser",
        description="Put the parser's models in place, downloading Stanza's if they are chosen",
        function="parsing.install:run",
        settings={"models": "parser.models"},
        outside={"parser.models": Call("parsing.install:models_fingerprint", "parser.models")},
        writes=[layout.PARSER],
    ),
    Stage(
        name="ingest",
        description="Read the corpus into shards of documents",
        function="pipeline.stages.ingest:run",
        settings={"corpus": "corpus"},
        checks=[
            Call("pipeline.runners:check_runner"),
            Call("pipeline.sources.fingerprint:refresh_corpus", "corpus"),
        ],
        outside={"the corpus": Call("pipeline.sources.fingerprint:corpus_fingerprint", "corpus")},
        writes=[layout.DOCUMENTS],
    ),
    Stage(
        name="parse",
        description="Tokenise, tag and parse",
        function="pipeline.stages.parse:run",
        settings={"parser": "parser"},
        checks=[Call("parsing.install:check_parser_device", "parser.device")],
        reads=[layout.DOCUMENTS, layout.PARSER],
        writes=[layout.PARSED],
        cost=Cost("beam", "words"),
    ),
    Stage(
        name="vocabulary",
        description="Count words",
        function="pipeline.stages.vocabulary:run",
        settings={"vocabulary": "vocabulary"},
        reads=[layout.PARSED],
        writes=[layout.VOCABULARY],
        cost=Cost("beam", "vocabulary"),
    ),
    Stage(
        name="shards",
        description="Code sentences as integers, with binarised trees",
        function="pipeline.stages.shards:run",
        when="reads_shards",
        settings={"held_out": HELD_OUT, "trees": "trees"},
        reads=[layout.PARSED, layout.VOCABULARY],
        writes=[layout.SHARDS],
        cost=Cost("beam", "words"),
    ),
    Stage(
        name="phrases",
        description="Extract base noun phrases with their contexts",
        function="pipeline.stages.phrases:run",
        when=WITH_SKIPGRAM,
        settings={"held_out": HELD_OUT, "phrases": "phrases"},
        reads=[layout.PARSED, layout.VOCABULARY],
        writes=[layout.PHRASES],
        cost=Cost("beam", "words"),
    ),
    Stage(
        name="inventory",
        description="Mine the phrases that searches can return, and the abbreviations",
        function="pipeline.stages.inventory:run",
        settings={"held_out": HELD_OUT, "inventory": "inventory"},
        reads=[layout.PARSED, layout.VOCABULARY],
        writes=[layout.INVENTORY],
        cost=Cost("beam", "vocabulary"),
    ),
]

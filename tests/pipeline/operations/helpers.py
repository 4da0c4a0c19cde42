import json
import os
import time
from pathlib import Path

import apache_beam as beam
import psutil

from phrasemill.parsing.install import install_parser
from phrasemill.pipeline.jobs import Job, ShardFn
from phrasemill.pipeline.stages.ingest import ingest
from phrasemill.pipeline.stages.parse import parse_corpus
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.settings.parsing import ParserSettings

FAST = ParserSettings(models="fast")


def hooked(faults):
    """The variables that put hooks/sitecustomize.py into a new process."""
    faults.mkdir(exist_ok=True)
    path = [str(Path(__file__).with_name("hooks")), *filter(None, [os.environ.get("PYTHONPATH")])]
    return {"PYTHONPATH": os.pathsep.join(path), "FAULTS": str(faults)}


def parsed_lines(faults):
    """What hooked processes gave the parser since the last call, as (process, paragraph)."""
    log = faults / "parsed"
    lines = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return [tuple(line.split(" ", 1)) for line in lines]


def run_each(function, items, sizes=None):
    """A job of one step. Its DoFn is local, so it is pickled whole: workers cannot import the tests."""

    class Call(ShardFn):
        def handle(self, shard):
            return function(shard)

    job = Job("test", "phrasemill.pipeline.jobs")
    return job.run(beam.ParDo(Call(job)), items, sizes)


def as_lines(texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()


def parse(documents, folder, settings=FAST):
    install_parser(settings.models, folder / "parser")
    return parse_corpus(documents, folder / "parser", settings, folder / "parsed")


def ingest_and_parse(sources, folder, settings=FAST, **corpus):
    documents = ingest(CorpusSettings(sources=list(map(str, sources)), **corpus), folder / "documents")
    return parse(documents, folder, settings)


def contents(folder):
    """Every file, hidden ones too."""
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert files
    return files


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return value


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False

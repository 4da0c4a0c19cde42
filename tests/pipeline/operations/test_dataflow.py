"""Dataflow has not been run. With `--dry_run`, Beam builds each job's request and sends nothing."""

import re
import shlex
from pathlib import Path

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.dataflow.dataflow_runner import DataflowRunner

from phrasemill.pipeline import runners
from tests.pipeline.operations.test_runners import CORPUS, corpus_stages

DOCS = Path(__file__).parents[3] / "docs/operations.md"
IMAGE = "us-docker.pkg.dev/mill/images/phrasemill"


def documented_options(bucket):
    (options,) = re.findall(r'PHRASEMILL_BEAM_OPTIONS="(--project=.*?)"', DOCS.read_text(), re.DOTALL)
    for name, value in {
        "PROJECT": "mill",
        "REGION": "us-central1",
        "gs://BUCKET": bucket,
        "IMAGE": IMAGE,
    }.items():
        options = options.replace(name, value)
    return shlex.split(options.replace("\\\n", ""))


def test_every_corpus_stage_becomes_a_dataflow_request(google_bucket, tmp_path, monkeypatch):
    requests, submit, translate = [], runners.run_on_cluster, DataflowRunner.run_pipeline

    def keep_request(*arguments):
        requests.append((result := translate(*arguments)).job)
        return result

    def submit_and_run_here(build, *naming):
        """The next stage needs this one's output."""
        submit(build, *naming)
        with beam.Pipeline("FnApiRunner", PipelineOptions([])) as pipeline:
            build(pipeline)

    monkeypatch.setattr(DataflowRunner, "run_pipeline", keep_request)
    monkeypatch.setattr(runners, "run_on_cluster", submit_and_run_here)
    # The experiment keeps Beam from running `pip freeze` for each job.
    trial = ["--dry_run=true", "--no_auth", "--experiments=disable_logging_submission_environment"]
    monkeypatch.setenv("PHRASEMILL_RUNNER", "dataflow")
    monkeypatch.setenv("PHRASEMILL_BEAM_OPTIONS", shlex.join(documented_options(google_bucket.url) + trial))
    monkeypatch.setenv("PHRASEMILL_STORAGE", f"{google_bucket.url}/store")
    for name, data in CORPUS.items():
        google_bucket.put(f"corpus/{name}", data)
    corpus_stages(f"{google_bucket.url}/corpus", tmp_path / "out")

    names = [job.proto.name for job in requests]
    assert {"ingest", "parse", "vocabulary", "shards", "phrases", "inventory"} <= {
        n.split("-")[1] for n in names
    }
    assert len(set(names)) == len(names)
    for job in requests:
        # Dataflow's own limits on a name and on a graph.
        assert re.fullmatch(r"[a-z]([-a-z0-9]{0,1022}[a-z0-9])?", job.proto.name)
        assert job.proto_pipeline.ByteSize() < 10_000_000
        (environment,) = job.proto_pipeline.components.environments.values()
        assert (environment.urn, IMAGE.encode() in environment.payload) == ("beam:env:docker:v1", True)
    (parse,) = (job for job in requests if "-parse-" in job.proto.name)
    assert "Parse/Parse" in {step.unique_name for step in parse.proto_pipeline.components.transforms.values()}

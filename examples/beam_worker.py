#!/usr/bin/env python
"""Starts Beam's Python worker for Flink or Spark, on a machine that has phrasemill and no Docker.

Name this file in `--environment_type=PROCESS --environment_options=process_command=FILE`.
"""

import argparse
import os

import grpc
from apache_beam.portability.api import beam_provision_api_pb2, beam_provision_api_pb2_grpc
from apache_beam.runners.worker import sdk_worker_main
from google.protobuf.json_format import MessageToJson

parser = argparse.ArgumentParser()
parser.add_argument("--id", required=True)
parser.add_argument("--provision_endpoint", required=True)
given, _ = parser.parse_known_args()

with grpc.insecure_channel(given.provision_endpoint) as channel:
    service = beam_provision_api_pb2_grpc.ProvisionServiceStub(channel)
    request = beam_provision_api_pb2.GetProvisionInfoRequest()
    job = service.GetProvisionInfo(request, metadata=[("worker_id", given.id)]).info
os.environ.update(
    WORKER_ID=given.id,
    PIPELINE_OPTIONS=MessageToJson(job.pipeline_options),
    CONTROL_API_SERVICE_DESCRIPTOR=str(job.control_endpoint),
    LOGGING_API_SERVICE_DESCRIPTOR=str(job.logging_endpoint),
)
sdk_worker_main.main([])

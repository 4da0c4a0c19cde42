# The image for a cluster's workers. Build it from the commit that the driver runs: docs/operations.md.
ARG PYTHON=3.11
ARG BEAM=2.78.0

FROM apache/beam_python${PYTHON}_sdk:${BEAM} AS beam

FROM python:${PYTHON}-slim
# For Dataflow: --build-arg ALSO='apache-beam[gcp]'
ARG ALSO=
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[dask,gs]" ${ALSO} && rm -r /source

# One thread a process, and no new environment at start-up: the image holds everything.
ENV OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1
COPY --from=beam /opt/apache/beam /opt/apache/beam
ENTRYPOINT ["/opt/apache/beam/boot"]

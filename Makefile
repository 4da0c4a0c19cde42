PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.DELETE_ON_ERROR:
.PHONY: run generated test test-runners clusters perf

run: .venv/has-train
	.venv/bin/dvc repro
	@echo "The report is results/report.html"

# The checkout's dvc.yaml and params.yaml, written anew from the stages' declarations and the settings.
generated: .venv/has-train
	new=$$(mktemp -d) && .venv/bin/phrasemill init $$new && cp $$new/dvc.yaml $$new/params.yaml . && rm -rf $$new

test: .venv/has-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 .venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# The corpus stages on a real Flink and a real Spark. Beam's Java side listens on every interface, so the
# test gets a network of its own, with nothing but loopback. It needs Linux, Java 17, Maven and iproute2.
CLUSTERS = build/clusters
FLINK = 1.20.5
SPARK = 3.5.10
JOB_SERVER = 2.77.0

test-runners: .venv/has-dev clusters
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 unshare --map-root-user --net --uts \
		sh -c 'hostname localhost && ip link set lo up && exec .venv/bin/pytest tests/clusters/test_clusters.py'

clusters: $(CLUSTERS)/engines $(CLUSTERS)/flink-job-server.jar $(CLUSTERS)/spark-job-server.jar

# Both projects publish their distributions as Python packages.
$(CLUSTERS)/engines: | .venv/bin/python
	rm -rf $@.partial
	.venv/bin/python -m pip install --quiet --no-deps --no-compile --target $@.partial \
		apache-flink==$(FLINK) apache-flink-libraries==$(FLINK) pyspark==$(SPARK)
	mv $@.partial $@

$(CLUSTERS)/%-job-server.jar: tests/clusters/pom.xml
	mvn --batch-mode --quiet --file $< --activate-profiles $* package -Doutput=$(abspath $(CLUSTERS)) \
		-Dbeam.version=$(JOB_SERVER) -Dflink.version=$(FLINK) -Dspark.version=$(SPARK)

# One thread each, and the BLAS kernels that suit the processor, which gensim depends on.
perf: .venv/has-dev
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 .venv/bin/python -m perf $(ONLY)

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml constraints.txt | .venv/bin/python
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@

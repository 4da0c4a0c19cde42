"""A Flink and a Spark cluster of two workers each, started as docs/operations.md starts them."""

import json
import os
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import psutil
import yaml

from tests.pipeline.operations.helpers import wait_for

ROOT = Path(__file__).parents[2]
FETCHED = ROOT / "build/clusters"
WORKER = f"--environment_type=PROCESS --environment_options=process_command={ROOT}/examples/beam_worker.py"
# Short-lived JVMs spend half of their time in the optimising compiler.
QUICK_JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"


class Cluster:
    """Each process has a folder of its own. A driver needs `options` and `java`."""

    def __init__(self, folder, variables):
        # Beam's Java side listens on every interface, and has no option against it.
        interfaces = [name for name, status in psutil.net_if_stats().items() if status.isup]
        assert interfaces == ["lo"], "use `make test-runners`, whose network has nothing but loopback"
        self.folder, self.variables, self.processes, self.workers = folder, variables, [], []
        self.java, self.options, self.worker_command = f"{QUICK_JAVA} -Djava.io.tmpdir={folder}", "", []

    def start(self, *command):
        (home := self.folder / f"process-{len(self.processes)}").mkdir()
        own = dict.fromkeys(("HOME", "TMPDIR", "PHRASEMILL_CACHE", "SPARK_WORKER_DIR"), str(home))
        variables = os.environ | self.variables | own | {"JDK_JAVA_OPTIONS": self.java}
        with home.with_suffix(".log").open("w") as log:
            self.processes.append(psutil.Popen(command, cwd=home, env=variables, stdout=log, stderr=log))
        return self.processes[-1]

    def add_worker(self):
        self.workers.append(self.start(*self.worker_command))

    def worker_of(self, pid):
        """The worker that started a Python process, if that still runs."""
        with suppress(psutil.NoSuchProcess):
            above = {process.pid for process in psutil.Process(pid).parents()}
            return next((worker for worker in self.workers if worker.pid in above), None)

    def wait_until(self, address, is_ready):
        def answers():
            assert all(process.poll() is None for process in self.processes), f"see {self.folder}/*.log"
            with suppress(OSError), urlopen(address, timeout=10) as answer:
                return is_ready(json.load(answer))

        wait_for(answers, 600)

    def stop(self):
        for process in self.processes:
            kill_tree(process)


def kill_tree(process):
    """As when a machine is lost."""
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


@contextmanager
def running(start, folder, variables):
    cluster = Cluster(folder, variables)
    try:
        start(cluster)
        yield cluster
    finally:
        cluster.stop()


def flink(cluster):
    home = FETCHED / "engines/pyflink"
    cluster.variables |= {"FLINK_LOG_DIR": str(cluster.folder), "FLINK_PID_DIR": str(cluster.folder)}
    # Beam's own option for retries reaches only streaming jobs.
    restarts = ["type=fixed-delay", "fixed-delay.attempts=3", "fixed-delay.delay=20s"]
    options = [word for setting in restarts for word in ("-D", f"restart-strategy.{setting}")]
    cluster.start(home / "bin/jobmanager.sh", "start-foreground", *options)
    cluster.worker_command = [home / "bin/taskmanager.sh", "start-foreground"]
    cluster.add_worker()
    cluster.add_worker()
    cluster.wait_until("http://localhost:8081/overview", lambda state: state["taskmanagers"] == 2)
    cluster.options = (
        f"--flink_master=localhost:8081 --flink_job_server_jar={FETCHED}/flink-job-server.jar "
        f"--parallelism=2 {WORKER}"
    )
    # Beam starts its job server without the options that Flink needs on Java 17.
    settings = yaml.safe_load((home / "conf/config.yaml").read_bytes())
    cluster.java += " " + settings["env"]["java"]["opts"]["all"]


def spark(cluster):
    home, master = FETCHED / "engines/pyspark", "spark://127.0.0.1:7077"
    cluster.variables |= {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1"}
    launcher = home / "bin/spark-class"
    cluster.start(launcher, "org.apache.spark.deploy.master.Master", "--host", "127.0.0.1")
    cluster.worker_command = [launcher, "org.apache.spark.deploy.worker.Worker", "--cores", "1", master]
    cluster.add_worker()
    cluster.add_worker()
    cluster.wait_until("http://127.0.0.1:8080/json/", lambda state: state["aliveworkers"] == 2)
    cluster.options = (
        f"--spark_master_url={master} --spark_job_server_jar={FETCHED}/spark-job-server.jar "
        f"--job_server_jvm_properties=-Dspark.default.parallelism=4 {WORKER}"
    )

"""The pages on using a model, run as written in an environment that holds only the base install."""

import os
import re
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from packaging.requirements import Requirement

import phrasemill
from tests.model.toy import save_toy

DOCS = Path(__file__).parents[2] / "docs"
PAGE = "".join(
    (DOCS / name).read_text(encoding="utf-8") for name in ("models.md", "matching.md", "export.md")
)
EXAMPLES = re.findall(r"(<!-- needs the train extra -->\n)?```(sh|python)\n(.*?)```", PAGE, re.DOTALL)


def base_dependencies(name):
    for requirement in map(Requirement, distribution(name).requires or []):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            yield distribution(requirement.name)
            yield from base_dependencies(requirement.name)


@pytest.fixture(scope="module")
def base_install(tmp_path_factory):
    """A new virtual environment, with links to phrasemill and to what it requires without extras."""
    folder = tmp_path_factory.mktemp("base")
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    linked = {"phrasemill": Path(phrasemill.__file__).parent}
    for dependency in base_dependencies("phrasemill"):
        linked |= {file.parts[0]: dependency.locate_file(file.parts[0]) for file in dependency.files}
    for name in linked.keys() - {".."}:
        (packages / name).symlink_to(linked[name])
    command = folder / "bin/phrasemill"
    command.write_text("#!/usr/bin/env python\nfrom phrasemill.cli.main import main\nmain()\n")
    command.chmod(0o755)
    return {"PATH": f"{folder / 'bin'}{os.pathsep}{os.defpath}", "OPENBLAS_NUM_THREADS": "1"}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    save_toy(folder / "models/tree-fct", "tree-fct")
    save_toy(folder / "models/fct-lm", "fct")
    return folder


def run(command, folder, environment=None):
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


def test_the_examples_run_on_the_base_install(base_install, workspace):
    printed = ""
    for needs_more, language, code in EXAMPLES:
        # The export for model2vec, in `static`, has tests of its own.
        if not needs_more and "static" not in code:
            result = run(
                [*{"sh": ["sh", "-ec"], "python": ["python", "-c"]}[language], code], workspace, base_install
            )
            assert result.returncode == 0, f"{code}\n{result.stderr}"
            printed += result.stdout
    assert re.match(r"0\.9\d\d\t(armed conflict|military rebellion)\n", printed)
    assert re.search(r'^"oil prices" OR "cost of fuel" OR ', printed, re.MULTILINE)
    assert re.findall(r"^(hospital bills|petrolium),([\w ]+),0\.", printed, re.MULTILINE) == [
        ("hospital bills", "Health care"),
        ("petrolium", "Energy"),
    ]
    assert "text='queen'" in printed
    assert np.load(workspace / "terms.npy").any(axis=1).tolist() == [True, True, True, False]
    assert "civil_war" in KeyedVectors.load_word2vec_format(workspace / "vectors.txt")


def test_the_base_install_has_no_training_stack_and_says_so(base_install, workspace):
    assert "No module named 'torch'" in run(["python", "-c", "import torch"], workspace, base_install).stderr
    result = run(["phrasemill", "export", "models/tree-fct", "out.parquet"], workspace, base_install)
    assert result.returncode == 1
    assert result.stderr.startswith("error: out.parquet: writing Parquet needs pyarrow; install")


def test_the_parsers_example_runs(workspace):
    [code] = [code for needs_more, _, code in EXAMPLES if needs_more]
    result = run([sys.executable, "-c", f"{code}print(len(vectors), vectors.any())"], workspace)
    assert result.stdout == "1 True\n", result.stderr

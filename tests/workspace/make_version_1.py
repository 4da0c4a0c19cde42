"""Writes `version-1.tar.xz`: a small workspace with a release, as phrasemill 0.1.0 (e595e0c) stored it.

Run it in an empty folder, with a checkout of that commit as PYTHONPATH.
"""

import json
import subprocess
import tarfile
from pathlib import Path

import phrasemill
from tests.retraining.workspace import TOY_SETTINGS, write_pairs
from tests.samples import as_text, topic_documents

QUERIES = ["car", "rusty car", "The old truck parks.", "zzqx car"]
CHANGES = [
    *TOY_SETTINGS,
    "word_models=[skipgram,cphrase]",
    "cphrase.subsample=0",
    "phrase_models=[fct-lm]",
    "evaluation.tasks=[rg]",
]
# Fetched, large or particular to a machine.
LEFT_OUT = (".git", ".dvc/cache", ".dvc/tmp", "data/parser", "data/benchmarks", "data/weights", "results")


def kept(entry):
    entry.uname = entry.gname = ""
    return None if any(Path(entry.name).is_relative_to(name) for name in LEFT_OUT) else entry


if __name__ == "__main__":
    Path("corpus").mkdir()
    for number in range(3):
        lines = (json.dumps({"text": as_text(document)}) for document in topic_documents(12, 40, number))
        Path(f"corpus/old{number}.jsonl").write_text("\n".join(lines) + "\n")
    write_pairs("pairs.csv")
    subprocess.run(
        ["phrasemill", "init", ".", "--corpus=corpus", *(f"--set={c}" for c in CHANGES)], check=True
    )
    subprocess.run(["phrasemill", "retrain", "."], check=True)
    models = Path("releases/v1/models").iterdir()
    vectors = {folder.name: phrasemill.load(folder).encode(QUERIES).tolist() for folder in models}
    Path("vectors.json").write_text(json.dumps({"queries": QUERIES, "vectors": vectors}))
    paths = sorted(Path().iterdir())
    with tarfile.open("version-1.tar.xz", "w:xz") as archive:
        for path in paths:
            archive.add(path, filter=kept)

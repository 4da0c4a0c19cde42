import json
from pathlib import Path

import pytest

from phrasemill.storage.files import write_text
from tests.evaluation.jobs.samples import NAMES, TERMS


@pytest.fixture
def job_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_text(Path("names.csv"), "id,name\n" + "".join(f"N{n},{name}\n" for n, name in enumerate(NAMES)))
    write_text(Path("known.csv"), "term,id\ngout,N99\n" + "".join(f"{t},N{n}\n" for n, t in enumerate(TERMS)))
    documents = [f"{name} {NAMES[n - 1]} {name} {TERMS[n - 7]}" for n, name in enumerate(NAMES)]
    for name, texts in (("corpus", documents), ("queries", TERMS)):
        lines = (json.dumps({"_id": str(n), "text": text}) + "\n" for n, text in enumerate(texts))
        write_text(Path(f"faq/{name}.jsonl"), "".join(lines))
    rows = (f"{n}\t{n}\t2\n{n}\t{(n + 1) % len(NAMES)}\t1\n" for n in range(len(NAMES)))
    write_text(Path("faq/qrels/test.tsv"), "query-id\tcorpus-id\tscore\n" + "".join(rows))

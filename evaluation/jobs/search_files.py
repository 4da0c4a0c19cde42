"""Where a search job's files are."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.sources.fingerprint import corpus_fingerprint
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.settings.jobs import SearchJob
from phrasemill.storage.files import file_digest

_LAYOUT = "a BEIR folder holds corpus.jsonl, queries.jsonl and qrels/test.tsv"
_PACKED = ("", ".gz", ".bz2", ".xz", ".zst")


class SearchFiles(NamedTuple):
    corpus: CorpusSettings
    queries: Path
    qrels: Path


def search_files(job: SearchJob) -> SearchFiles:
    folder = Path(job.beir or ".").expanduser()
    if not folder.is_dir():
        raise PhrasemillError(folder, "there is no such folder", _LAYOUT)
    # Unzipping into a folder of the archive's name nests it.
    if job.beir and not (folder / "qrels").exists() and len(nested := [*folder.glob("*/qrels")]) == 1:
        folder = nested[0].parent
    corpus: dict[str, object] = {"sources": job.documents}
    if not job.documents:
        corpus = {"sources": [str(_file(folder, "corpus.jsonl"))], "text_column": ["title+text", "text"]}
    return SearchFiles(
        CorpusSettings.model_validate({**corpus, **job.corpus, "sources": corpus["sources"]}),
        Path(job.queries).expanduser() if job.queries else _file(folder, "queries.jsonl"),
        Path(job.qrels).expanduser() if job.qrels else _split(folder, job.split),
    )


def _file(folder: Path, name: str) -> Path:
    if found := next(filter(Path.is_file, (folder / (name + suffix) for suffix in _PACKED)), None):
        return found
    raise PhrasemillError(folder, f"it has no {name}", _LAYOUT)


def _split(folder: Path, split: str | None) -> Path:
    splits = sorted({path.name.partition(".tsv")[0] for path in folder.glob("qrels/[!.]*.tsv*")})
    chosen = split or (splits[0] if len(splits) == 1 else "test")
    if splits and chosen not in splits:
        remedy = f"choose one of {', '.join(splits)} with split (--split)"
        raise PhrasemillError(folder / "qrels", f"it has no {chosen}.tsv", remedy)
    return _file(folder, f"qrels/{chosen}.tsv")


def search_fingerprint(jobs: Mapping[str, SearchJob]) -> dict[str, object]:
    """The settings cannot list a folder's files."""
    return {
        name: [corpus_fingerprint(files.corpus), file_digest(files.queries), file_digest(files.qrels)]
        for name, files in zip(jobs, map(search_files, jobs.values()), strict=True)
    }

"""Finding faults in the jobs' files before any stage runs."""

from pathlib import Path

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.jobs.judgements import read_judgements, read_queries
from phrasemill.evaluation.jobs.known_matches import read_matching
from phrasemill.evaluation.jobs.search_files import search_files
from phrasemill.pipeline.sources import list_corpus
from phrasemill.pipeline.sources.fingerprint import refresh_corpus
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.settings.evaluation import JobSettings


def check_files(chosen: JobSettings, corpus: CorpusSettings) -> None:
    """Documents are only listed, because every run pays for this."""
    scored = []
    for job in chosen.matching.values():
        read_matching(job)
        scored.append(Path(job.matches).expanduser())
    for files in map(search_files, chosen.search.values()):
        read_queries(files.queries)
        read_judgements(files.qrels)
        refresh_corpus(files.corpus)
        scored.append(files.queries)
    if scored:
        _check_not_trained_on(scored, corpus)


def _check_not_trained_on(scored: list[Path], corpus: CorpusSettings) -> None:
    resolved = {path.resolve(): path for path in scored}
    for file in list_corpus(corpus, refresh=False).files:
        if isinstance(file.path, Path) and (path := resolved.get(file.path.resolve())):
            cause = "the models are scored on this file, and it is also in the corpus that they learn from"
            remedy = f"leave it out of corpus.sources, or add {path.name} to corpus.exclude"
            raise PhrasemillError(path, cause, remedy)

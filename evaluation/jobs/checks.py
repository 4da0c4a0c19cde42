"""Finding faults in the jobs' files before any stage runs."""

from phrasemill.evaluation.jobs.judgements import read_judgements, read_queries
from phrasemill.evaluation.jobs.known_matches import read_matching
from phrasemill.evaluation.jobs.search_files import search_files
from phrasemill.pipeline.sources.fingerprint import refresh_corpus
from phrasemill.settings.evaluation import JobSettings


def check_files(chosen: JobSettings) -> None:
    """Documents are only listed, because every run pays for this."""
    for job in chosen.matching.values():
        read_matching(job)
    for files in map(search_files, chosen.search.values()):
        read_queries(files.queries)
        read_judgements(files.qrels)
        refresh_corpus(files.corpus)

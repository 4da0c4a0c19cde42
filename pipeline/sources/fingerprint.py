"""The corpus as the `ingest` stage's fingerprint has it."""

from phrasemill.pipeline.sources import list_corpus
from phrasemill.settings.corpus import CorpusSettings
from phrasemill.storage.files import value_digest


def refresh_corpus(settings: CorpusSettings, must_answer: bool = False) -> None:
    """Download what is missing or out of date. With `must_answer`, no copy stands in for a server."""
    list_corpus(settings, refresh=True, must_answer=must_answer)


def corpus_fingerprint(settings: CorpusSettings) -> dict[str, object]:
    """Changes exactly when a file's content or name does. An object in a bucket goes by its server's tag."""
    files = list_corpus(settings, refresh=False).files
    return files_fingerprint([(file.name, file.digest()) for file in files])


def files_fingerprint(names_and_digests: list[tuple[str, str]]) -> dict[str, object]:
    return {"files": len(names_and_digests), "sha256": value_digest(names_and_digests)}

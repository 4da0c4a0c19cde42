"""A sentence-transformers model: finding its files, telling it from others, and running it.

The libraries take seconds to import, so each function imports only what it uses.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from phrasemill.errors import PhrasemillError
from phrasemill.runtime.devices import has_bfloat16
from phrasemill.storage.files import file_digest, value_digest

_SETTING = "domain.teacher"
_MODULES = "modules.json"
_WEIGHTS = ("*.safetensors", "*.bin")
_SMALL_FILES = ("*.json", "*.txt", "*.model")
_OTHER_BACKENDS = ("onnx/*", "openvino/*", "coreml/*")
_HUB_SECONDS = 10
_PIECES_AT_ONCE = 768


class HubUnreachableError(PhrasemillError):
    """Another try may succeed."""


class TeacherFiles(NamedTuple):
    source: str
    folder: Path
    identity: str  # the hub's revision, or a digest of the folder


def folder_digest(source: str | None) -> str | None:
    """None unless the source is a folder."""
    if not (source and (folder := Path(source).expanduser()).is_dir()):
        return None
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    used = (name for name in names if name.suffix != ".md" and not str(name).startswith("."))
    return value_digest({name.as_posix(): file_digest(folder / name) for name in used})


def find_teacher(source: str, setting: str = _SETTING) -> TeacherFiles:
    """A folder, or `name` or `name@revision` on the Hugging Face hub, which is asked only for what is new."""
    if digest := folder_digest(source):
        return TeacherFiles(source, Path(source).expanduser().absolute(), digest)

    import httpx2
    from huggingface_hub import errors

    name, _, revision = source.partition("@")
    try:
        # As in sentence-transformers, a bare name is one of its own models.
        folder = _snapshot(name if "/" in name else f"sentence-transformers/{name}", revision or None)
    except (errors.HFValidationError, errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
        cause = f"{source} is neither a folder nor a model that the Hugging Face hub offers you"
        raise PhrasemillError(setting, cause, "check the name, and for a private model HF_TOKEN") from error
    except (httpx2.HTTPError, errors.LocalEntryNotFoundError, errors.OfflineModeIsEnabled) as error:
        cause = f"{source} could not be fetched from the Hugging Face hub ({_first_line(error)})"
        remedy = "check the network and run again, or name a folder that holds the model"
        raise HubUnreachableError(setting, cause, remedy) from error
    return TeacherFiles(source, folder, folder.name)


def _snapshot(name: str, revision: str | None) -> Path:
    from huggingface_hub import model_info, snapshot_download

    download = partial(snapshot_download, name, ignore_patterns=list(_OTHER_BACKENDS), revision=revision)
    with suppress(FileNotFoundError):
        folder = Path(download(allow_patterns=_MODULES, local_files_only=True))
        if (folder / _MODULES).exists() and any(any(folder.rglob(weights)) for weights in _WEIGHTS):
            return folder
    # This fails within seconds, where a download would retry for minutes.
    files = model_info(name, revision=revision, timeout=_HUB_SECONDS).siblings or []
    is_safetensors = any(file.rfilename.endswith(".safetensors") for file in files)
    # The weights come last, so a copy that has them is whole.
    download(allow_patterns=list(_SMALL_FILES))
    return Path(download(allow_patterns=_WEIGHTS[not is_safetensors]))


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


@contextmanager
def _loading(folder: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # Three libraries read the files, and each has its own errors.
        cause = f"it cannot be loaded as a sentence-transformers model ({_first_line(error)})"
        remedy = "name a whole model that needs no code of its own"
        raise PhrasemillError(folder, cause, remedy) from error


def _tokenizer(folder: Path) -> Any:
    from tokenizers import Tokenizer

    with _loading(folder):
        if saved := min(folder.rglob("tokenizer.json"), key=lambda path: len(path.parts), default=None):
            tokenizer = Tokenizer.from_file(str(saved))
        else:
            own = _network(folder, "cpu").tokenizer.backend_tokenizer
            tokenizer = Tokenizer.from_str(own.to_str())
    tokenizer.no_padding()
    return tokenizer


def _network(folder: Path, device: str) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    return SentenceTransformer(str(folder), device=device, local_files_only=True, trust_remote_code=False)


class TeacherTokenizer:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = _tokenizer(folder)

    def lengths(self, texts: Sequence[str]) -> NDArray[np.int64]:
        """The pieces that the teacher reads for each text, its own markers included."""
        return np.fromiter(map(len, self._tokenizer.encode_batch_fast(list(texts))), np.int64, len(texts))

    def pieces(self) -> list[str]:
        """In WordPiece form: `ing` starts a word, and `##ing` goes on with one.

        Tokenizers mark this in many ways, but each decodes a piece that starts a word with a space before it.
        """
        tokenizer = self._tokenizer
        numbers = sorted({*tokenizer.get_vocab().values()} - tokenizer.get_added_tokens_decoder().keys())
        word = tokenizer.encode("a", add_special_tokens=False).ids
        texts = tokenizer.decode_batch([word, *([*word, number] for number in numbers)], False)
        endings = (text[len(texts[0]) :] for text in texts[1:])
        found = (text.strip() if text[0].isspace() else f"##{text}" for text in endings if text.strip())
        return list(dict.fromkeys(found))


def precision(device: str, bfloat16: bool) -> str:
    return "bfloat16" if bfloat16 and device == "cpu" and has_bfloat16() else "float32"


class Teacher:
    """`bfloat16` applies on the CPUs that have it. The model's own code, if it has any, is never run."""

    def __init__(self, folder: Path, device: str = "cpu", bfloat16: bool = True) -> None:
        import torch

        self._tokenizer = TeacherTokenizer(folder)
        with _loading(folder):
            self._network = _network(folder, device).to(getattr(torch, precision(device, bfloat16)))
            self.dimension: int = self._network.get_embedding_dimension()

    def encode(self, texts: Sequence[str], normalize: bool = False) -> NDArray[np.float32]:
        vectors, lengths = np.zeros((len(texts), self.dimension), np.float32), self._tokenizer.lengths(texts)
        # The library batches by characters. With texts of one length in pieces, no time goes to padding.
        for length in np.unique(lengths).tolist():
            rows = np.flatnonzero(lengths == length)
            vectors[rows] = (
                self._network.encode(
                    [texts[row] for row in rows.tolist()],
                    batch_size=max(_PIECES_AT_ONCE // max(length, 1), 1),
                    show_progress_bar=False,
                    convert_to_tensor=True,
                )
                .float()
                .cpu()
                .numpy()
            )
        if normalize:
            vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors

import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from phrasemill.errors import PhrasemillError
from phrasemill.settings.domain import DEFAULT_TEACHER
from phrasemill.teacher import HubUnreachableError, Teacher, TeacherTokenizer, find_teacher
from tests.teacher import write_teacher


def test_texts_of_any_lengths_get_their_own_vectors(tmp_path):
    folder = write_teacher(tmp_path)
    table = load_file(folder / "model.safetensors")["embedding.weight"]
    numbers = Tokenizer.from_file(str(folder / "tokenizer.json")).get_vocab()
    texts = ["rusty car", "gem", "the green hill", "golden ring"]
    expected = [table[[numbers[word] for word in text.split()]].mean(axis=0) for text in texts]
    teacher = Teacher(folder, bfloat16=False)
    np.testing.assert_allclose(teacher.encode(texts), expected, atol=1e-6)
    assert teacher.encode([]).shape == (0, teacher.dimension)


@pytest.mark.parametrize(
    ("model", "splitter", "decoder"),
    [
        (
            models.WordPiece({"a": 0, "mill": 1, "##ing": 2}),
            pre_tokenizers.BertPreTokenizer(),
            decoders.WordPiece(),
        ),
        (
            models.Unigram([("▁a", -1), ("▁mill", -1), ("ing", -1), ("▁", -2)], 3),
            pre_tokenizers.Metaspace(),
            decoders.Metaspace(),
        ),
        (
            models.WordLevel({"Ġa": 0, "Ġmill": 1, "ing": 2}),
            pre_tokenizers.ByteLevel(add_prefix_space=True),
            decoders.ByteLevel(),
        ),
    ],
)
def test_any_tokenizers_pieces_come_in_wordpiece_form(tmp_path, model, splitter, decoder):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer, tokenizer.decoder = splitter, decoder
    tokenizer.add_special_tokens(["<s>"])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    assert TeacherTokenizer(tmp_path).pieces() == ["a", "mill", "##ing"]


def test_a_folder_is_known_by_its_content(tmp_path):
    first, same, other = (
        write_teacher(tmp_path / name, seed) for name, seed in zip("abc", (0, 0, 1), strict=True)
    )
    (same / "README.md").write_text("Notes.")
    identities = [find_teacher(str(folder)).identity for folder in (first, same, other)]
    assert identities[0] == identities[1] != identities[2]


def test_a_cached_teacher_needs_no_hub_and_a_missing_one_says_why(tmp_path):
    repository = tmp_path / "hub/models--some--teacher"
    write_teacher(repository / "snapshots" / (revision := "ab" * 20))
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(revision)
    script = (
        "from phrasemill.teacher import *\n"
        "print(find_teacher('some/teacher').identity)\n"
        "try: find_teacher('other/teacher')\n"
        "except HubUnreachableError as error: print(error)"
    )
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        variables = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        printed = subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | variables, text=True
        )
    assert printed.startswith(f"{revision}\ndomain.teacher: other/teacher could not be fetched")
    assert "refused" in printed


def test_a_missing_folder_is_no_outage(tmp_path):
    with pytest.raises(PhrasemillError, match="neither a folder nor a model") as failure:
        find_teacher(str(tmp_path / "nowhere"))
    assert not isinstance(failure.value, HubUnreachableError)


def test_a_damaged_folder_is_named(tmp_path):
    (write_teacher(tmp_path) / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(PhrasemillError, match=f"{tmp_path}: it cannot be loaded"):
        Teacher(tmp_path)


def test_a_models_own_code_is_not_run(tmp_path):
    folder = write_teacher(tmp_path / "teacher")
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Custom: ...")
    (folder / "modules.json").write_text(
        json.dumps([{"idx": 0, "name": "0", "path": "", "type": "custom.Custom"}])
    )
    with pytest.raises(PhrasemillError, match="needs no code of its own"):
        Teacher(folder)
    assert not (tmp_path / "ran").exists()


def test_the_default_teacher_gives_the_librarys_vectors():
    from sentence_transformers import SentenceTransformer

    try:
        folder = find_teacher(DEFAULT_TEACHER).folder
    except HubUnreachableError as error:
        pytest.skip(error.cause)
    texts = ["heart attack", "The patient had a myocardial infarction.", "tax return"]
    expected = SentenceTransformer(str(folder), device="cpu").encode(texts)
    assert ((Teacher(folder).encode(texts, normalize=True) * expected).sum(axis=1) > 0.995).all()
    assert {"heart", "##ing"} < set(TeacherTokenizer(folder).pieces())


def test_a_parse_worker_imports_no_transformer_library():
    script = (
        "import sys, phrasemill.pipeline.process_parser\n"
        "from phrasemill.parsing.install import BUNDLED\n"
        "from phrasemill.parsing.parser import ParserSettings, load_parser\n"
        "load_parser(BUNDLED, ParserSettings()).parse_documents(['Rain fell.'], ['raw'])\n"
        "print([name for name in sys.modules if name.endswith('transformers') and '.' not in name])\n"
        "import importlib.util; assert importlib.util.find_spec('transformers')"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"

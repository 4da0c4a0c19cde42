import json

import pytest

from phrasemill.pipeline.readers import read_file
from phrasemill.pipeline.readers.records import Tally
from phrasemill.settings.corpus import CorpusSettings

NAMES = [["Common cold", "Coryza", "head cold"], ["Gout"], ["Measles", "Rubeola", "Morbilli"]]
RECORDS = [{"id": n, "name": name, "aliases": rest} for n, (name, *rest) in enumerate(NAMES)]


def lines_of(tmp_path, name, text, **settings):
    (tmp_path / name).write_text(text)
    documents = read_file(tmp_path / name, name, CorpusSettings(**settings), Tally())
    return [document.text.split("\n") for document in documents]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "D1|100||Common cold|Coryza|head cold\nD2||Gout\nD3||Measles|Rubeola|Morbilli\n"),
        ("a.csv", "id,name,synonyms\n1,Common cold,Coryza|head cold\n2,Gout,\n3,Measles,Rubeola; Morbilli\n"),
        (
            "a.csv",
            'conceptUri,preferredLabel,altLabels\nu1,Common cold,"Coryza\nhead cold"\nu2,Gout,\n'
            'u3,Measles,"Rubeola\nMorbilli"\n',
        ),
        ("a.jsonl", "\n".join(map(json.dumps, RECORDS))),
    ],
)
def test_an_entry_is_a_document_of_its_names(tmp_path, name, text):
    assert lines_of(tmp_path, name, text) == NAMES


def test_a_description_is_read_too_unless_a_column_is_chosen(tmp_path):
    text = "name,synonyms,description\nGout,Podagra,A joint swells.\n"
    assert lines_of(tmp_path, "a.csv", text) == [["Gout", "Podagra", "A joint swells."]]
    assert lines_of(tmp_path, "a.csv", text, text_column="description") == [["A joint swells."]]


def test_posts_whose_authors_have_aliases_are_no_dictionary(tmp_path):
    assert lines_of(tmp_path, "a.csv", "name,alias,message\nAnn,an1,The pump broke.\n") == [
        ["The pump broke."]
    ]


def test_names_of_one_word_beside_their_ids_are_read(tmp_path):
    assert lines_of(tmp_path, "a.csv", "drug_id,name\nD1,Aspirin\nD2,Zyloprim\n") == [
        ["Aspirin"],
        ["Zyloprim"],
    ]

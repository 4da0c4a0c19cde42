import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.items import Item
from phrasemill.evaluation.rated_pairs import read_rated_pairs

PAIRS = [Item(("café", "bar"), 7.5), Item(("cup", "owl"), 1)]


@pytest.mark.parametrize(
    "content",
    [
        "café\tbar\t7.5\ncup\towl\t1".encode(),
        "café bar 7.5\n\ncup  owl 1\n".encode(),
        "# From the spring survey\ncafé\tbar\t7.5\n# end of part one\ncup\towl\t1\n".encode(),
        "query,result,how alike\ncafé,bar,7.5\ncup,owl,1\n".encode("utf-8-sig"),
        "Survey;;\r\n\r\nword1;word2;score\r\ncafé;bar;7,5\r\ncup;owl;1\r\n".encode("cp1252"),
        "score\ta\tb\n7.5\tcafé\tbar\n1\tcup\towl\n".encode("utf-16"),
        ",word1,word2,POS,similarity,sd,note\n0,café,bar,N,7.5,0.1\n1,cup,owl,N,1,0.2,odd\n".encode(),
    ],
)
def test_pairs_are_read_as_people_save_them(tmp_path, content):
    (tmp_path / "pairs").write_bytes(content)
    assert read_rated_pairs(tmp_path / "pairs") == PAIRS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no pairs"),
        ("word1,word2,score\n", "holds no pairs"),
        ("a,b,1\nc,d,high\ne,f,2\n", "pairs:2: the rating 'high' is not a number"),
        ("a,b,n/a\nc,d,1\ne,f,2\n", "pairs:1: the rating 'n/a' is not a number"),
        ("a,b,1\nc,d\ne,f,2\n", "pairs:2: the rating '' is not a number"),
        ("a,b\nc,d,1\ne,f,2\n", "pairs:1: the rating '' is not a number"),
        ("a,b,1\n,d,3\ne,f,2\n", "pairs:2: a text is missing"),
        ("a,b,1\nc,d,2,5\ne,f,2\n", "pairs:2: the row has too many cells"),
        ("1,a,b,1\n2,c,d,2\n", "name them text1, text2 and score"),
        ("a,b,1\nc,d,1\n", "same rating"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(tmp_path, content, message):
    (tmp_path / "pairs").write_text(content)
    with pytest.raises(PhrasemillError, match=message):
        read_rated_pairs(tmp_path / "pairs")


TEXTS = st.from_regex(r'[a-zé#]([a-z0-9 ,;"|]{0,10}[a-z"])?', fullmatch=True)


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=2, max_size=6), st.sampled_from(",;\t"))
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, texts, separator):
    pairs = [Item(pair, number / 4) for number, pair in enumerate(texts)]
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows(
        [("text1", "text2", "score"), *((*p.texts, p.rating) for p in pairs)]
    )
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(stream.getvalue().encode())
    assert read_rated_pairs(path) == pairs

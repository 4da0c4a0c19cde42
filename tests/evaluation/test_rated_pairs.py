import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phrasemill.errors import PhrasemillError
from phrasemill.evaluation.items import Item
from phrasemill.evaluation.rated_pairs import read_pairs_to_learn, read_rated_pairs

PAIRS = [Item(("café", "bar"), 7.5), Item(("cup", "owl"), 1)]


@pytest.mark.parametrize(
    "content",
    [
        "café\tbar\t7.5\ncup\towl\t1".encode(),
        "\x1b[1;32mcafé\x1b[0m\tbar\t7.5\ncup\towl\t\x1b[31m1\x1b[m\x1b[K\n".encode(),
        "café bar 7.5\n\ncup  owl 1\n".encode(),
        "# From the spring survey\ncafé\tbar\t7.5\n# end of part one\ncup\towl\t1\n".encode(),
        "query,result,how alike\ncafé,bar,7.5\ncup,owl,1\n".encode("utf-8-sig"),
        "Survey;;\r\n\r\nword1;word2;score\r\ncafé;bar;7,5\r\ncup;owl;1\r\n".encode("cp1252"),
        "score\ta\tb\n7.5\tcafé\tbar\n1\tcup\towl\n".encode("utf-16"),
        ",word1,word2,POS,similarity,sd,note\n0,café,bar,N,7.5,0.1\n1,cup,owl,N,1,0.2,odd\n".encode(),
        "word1,word2,mean,n_ratings\ncafé,bar,7.5,12\ncup,owl,1,9\n".encode(),
        "pairID,a,b,numRatings,avgRating,rating_sd\n71,café,bar,12,7.5,1\n9,cup,owl,9,1,2\n".encode(),
        "id,a,b,rating1,rating2,mean_of_ratings\np1,café,bar,7,8,7.5\np2,cup,owl,0,2,1\n".encode(),
        "Word 1,Word 2,Human (mean),1,2\ncafé,bar,7.5,7,8\ncup,owl,1,0,2\n".encode(),
        ",0,1,2\n0,café,bar,7.5\n1,cup,owl,1\n".encode(),
        "mean,word2,word1\n7.5,bar,café\n1,owl,cup\n".encode(),
        "7.5,café,bar\n1,cup,owl\n".encode(),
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
        ("index,sentence1,sentence2\n4,a,b\n2,c,d\n", "no rating: the column 'index'"),
        (",sentence1,sentence2\n4,a,b\n2,c,d\n", "no rating: the column 1"),
        ("1,a,b\n2,c,d\n3,e,f\n", "no rating: the column 1"),
        ("8812,a,b\n301,c,d\n", "no rating: the column 1"),
        ("".join(f"a,b,{row}\n" for row in range(20)), "no rating: the column 3"),
        ("word1,word2,n_ratings\na,b,12\nc,d,9\n", "no rating: the column 'n_ratings'"),
        ("word1,word2,similarity,relatedness\na,b,1,2\nc,d,3,1\n", "not clear.*'similarity', 'relatedness'"),
        ("word1,word2,rating1,rating2\na,b,1,2\nc,d,3,1\n", "not clear"),
        ("id,text,score\np1,a,1\np2,b,2\n", "not clear"),
        ("1,a,3.5\n2,b,2\n", "not clear"),
        ("war-n conflict-n 9\nsun-n red-j 2\n", "tags, as in 'war-n'"),
        ("war.n.01,run.v.02,9\nsun_NOUN,red/JJ,2\n", "tags"),
        ('a,b,950\nc,d,"1,000"\ne,f,20\n', "pairs:2: the rating '1,000' may be 1000 or 1"),
        ("a;b;1.250\nc;d;950\n", "pairs:1: the rating '1.250' may be 1250 or 1.25"),
        ("a,b,1\nc,d,1\n", "same rating"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(tmp_path, content, message):
    (tmp_path / "pairs").write_text(content)
    with pytest.raises(PhrasemillError, match=message):
        read_rated_pairs(tmp_path / "pairs")


@pytest.mark.parametrize(
    ("cells", "ratings"),
    [
        (["1,000", "950.5"], [1000, 950.5]),
        (["1,000", "2,000,000"], [1000, 2e6]),
        (["1,200.5", "20"], [1200.5, 20]),
        (["1.000", "950,5"], [1000, 950.5]),
        (["1,125", "7,5", "4"], [1.125, 7.5, 4]),
        (["3.125", "4"], [3.125, 4]),
        (["3,800", "5,000"], [3.8, 5]),
    ],
)
def test_the_whole_column_tells_thousands_from_decimals(tmp_path, cells, ratings):
    (tmp_path / "pairs").write_text("".join(f"a\tb\t{cell}\n" for cell in cells))
    assert [pair.rating for pair in read_rated_pairs(tmp_path / "pairs")] == ratings


def test_the_chosen_columns_are_printed(tmp_path, capsys):
    (tmp_path / "pairs").write_text("word1,word2,mean,n_ratings\na,b,2,12\nc,d,1,9\n")
    read_rated_pairs(tmp_path / "pairs")
    assert "2 pairs from the columns 'word1' and 'word2', rated by 'mean'" in capsys.readouterr().err


def test_pairs_to_learn_are_not_rated_by_a_count(tmp_path, capsys):
    (tmp_path / "pairs").write_text("target,source,count\na,b,12\nc,d,9\n")
    assert read_pairs_to_learn(tmp_path / "pairs") == [Item(("b", "a")), Item(("d", "c"))]
    assert "'source' and 'target', unrated" in capsys.readouterr().err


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


@pytest.mark.parametrize("name", ["participants", "worker", "timestamp", "date"])
def test_a_surveys_other_numbers_are_not_ratings(tmp_path, capsys, name):
    (path := tmp_path / "pairs.csv").write_text(f"word1,word2,{name}\ncup,bar,29\ncup,owl,21\n")
    with pytest.raises(PhrasemillError, match=f"there is no rating: the column '{name}'"):
        read_rated_pairs(path)
    assert not capsys.readouterr().err

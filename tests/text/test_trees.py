import pytest
from hypothesis import given
from stanza.models.constituency import tree_reader

from phrasemill.text.brackets import format_tree, read_trees
from phrasemill.text.heads import head_of_flat_phrase
from phrasemill.text.trees import base_noun_phrases
from tests.samples import sentences, tree


@pytest.mark.parametrize(
    ("text", "head"),
    [
        ("(NP (DT the) (JJ red) (NN wine) (NN glass))", "glass"),
        ("(NP (NP (DT a) (NN cup)) (PP (IN of) (NP (NN tea))))", "cup"),
        ("(NP (NNP Jo) (POS 's))", "Jo"),
        ("(NP (NNS cats) (CC and) (NNS dogs))", "cats"),
        ("(S (NP (PRP We)) (VP (VBD ate) (NP (NN fish))) (. .))", "ate"),
        ("(VP (MD will) (VP (VB go)))", "will"),
        ("(PP (RB just) (IN after) (NP (NN noon)))", "after"),
        ("(ADJP (RB very) (JJ proud) (PP (IN of) (NP (PRP it))))", "proud"),
        ("(ADVP (RB quite) (RB slowly))", "slowly"),
        ("(SBAR (IN because) (S (NP (PRP it)) (VP (VBD rained))))", "because"),
        ("(QP (RB about) (CD 30))", "30"),
        ("(WHNP (WDT which) (NN book))", "book"),
        ("(NEW (, ,) (UH oh) (. !))", "oh"),
    ],
)
def test_heads(text, head):
    sentence = tree(text)
    assert sentence.tokens[sentence.constituents[0].head] == head


@pytest.mark.parametrize(
    ("tags", "head"), [("JJ NN NNS", 2), ("DT NN IN DT NN", 1), ("RB JJ", 1), ("IN NN", 1)]
)
def test_heads_without_a_parse(tags, head):
    assert head_of_flat_phrase(tags.split()) == head


def test_traces_function_tags_and_escapes_are_cleaned():
    lines = [
        "( (S (NP-SBJ-1 (-NONE- *))",
        "  (VP=2 (VB see) (-LRB- -LRB-) (NP (CD 1\\/2)) (CODE <p>)) ('' '')))",
    ]
    (sentence,) = read_trees(lines)
    assert sentence.tokens == ["see", "(", "1/2", '"']
    assert [c[:3] for c in sentence.constituents] == [(0, 4, "S"), (0, 3, "VP"), (2, 3, "NP")]


@pytest.mark.parametrize("text", ["(S (NN a)", "(S (NN a)))", "word"])
def test_unbalanced_brackets_name_the_line(text):
    with pytest.raises(ValueError, match="line 2"):
        list(read_trees(["(NN fine)", text]))


@given(sentences(words=("a", "f(x)", ":)", "é")))
def test_printed_trees_read_back_here_and_in_stanza(sentence):
    printed = format_tree(sentence)
    assert tree(printed) == sentence
    assert len(tree_reader.read_trees(printed)[0].leaf_labels()) == len(sentence.tokens)


@given(sentences())
def test_a_head_lies_in_its_phrase_and_heads_every_smaller_phrase_around_it(sentence):
    for place, outer in enumerate(sentence.constituents):
        assert outer.start <= outer.head < outer.end
        around = [c for c in sentence.constituents[place:] if c.start <= outer.head < c.end]
        assert {inner.head for inner in around} == {outer.head}


@given(sentences())
def test_base_noun_phrases_contain_no_other(sentence):
    phrases = [c for c in sentence.constituents if c.label == "NP"]
    expected = [p for n, p in enumerate(phrases) if not any(q.end <= p.end for q in phrases[n + 1 :])]
    assert base_noun_phrases(sentence) == expected

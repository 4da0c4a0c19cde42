import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression

from phrasemill.datasets import schemas
from phrasemill.datasets.manifests import publish_dataset, write_shard
from phrasemill.evaluation.baselines.plf.composition import LexicalFunctions
from phrasemill.evaluation.baselines.plf.corpus import training_relations
from phrasemill.evaluation.baselines.plf.relations import Role, applications, find_relations
from phrasemill.evaluation.baselines.plf.space import Space, build_space, positive_pmi
from phrasemill.evaluation.items import Benchmarks, Item
from phrasemill.evaluation.report.score_tables import every_score
from phrasemill.evaluation.scoring import Row, score_rows
from phrasemill.evaluation.tasks.cues import shallow_cues
from phrasemill.records.tasks import TASKS
from phrasemill.text.brackets import read_trees
from phrasemill.text.vocabulary import Vocabulary

WORDS = ["the", "red", "dogs", "cats", "chase", "chased", "in", "parks", "and", "are", "have", "been", "."]
INDEX = {word: code for code, word in enumerate(WORDS)}
VOCABULARY = Vocabulary(WORDS, np.ones(len(WORDS), np.int64), [""] * len(WORDS))

ACTIVE = "(S (NP (DT The) (JJ red) (NNS dogs)) (VP (VBP chase) (NP (NNS cats))) (. .))"
PERFECT = "(S (NP (NNS dogs)) (VP (VBP have) (VP (VBN chased) (NP (NNS cats)))))"
PASSIVE = (
    "(S (NP (NNS cats)) (VP (VBP have) (VP (VBN been) (VP (VBN chased) (PP (IN in) (NP (NNS parks)))))))"
)
COPULA = "(S (NP (NP (NNS cats)) (CC and) (NP (NNS dogs))) (VP (VBP are) (ADJP (JJ red))))"


def table_of(trees, doc_hash=2**64 - 1):
    rows = [sentence._asdict() | {"doc_hash": doc_hash} for sentence in read_trees(trees)]
    return pa.Table.from_pylist(rows, schemas.PARSED.schema)


def applied(*trees):
    relations = find_relations(table_of(trees), INDEX)
    return [
        (WORDS[relations.words[function]], Role(role).name, WORDS[relations.words[noun]])
        for function, noun, role in zip(*applications(relations), strict=True)
    ]


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (ACTIVE, "the MODIFIER dogs, red MODIFIER dogs, chase SUBJECT dogs, chase OBJECT cats"),
        (PERFECT, "chased SUBJECT dogs, chased OBJECT cats"),
        (PASSIVE, "chased OBJECT cats, in OF_PREPOSITION parks"),
        (COPULA, ""),
        ("(ROOT (NN dogs))", ""),
    ],
)
def test_functions_find_their_arguments(tree, expected):
    assert ", ".join(map(" ".join, applied(tree))) == expected


def test_sentences_in_one_batch_do_not_affect_each_other():
    trees = [PASSIVE, COPULA, "(ROOT (NN dogs))", ACTIVE, PERFECT]
    assert applied(*trees) == [found for tree in trees for found in applied(tree)]


def test_matrices_are_learned_from_phrases_and_applied_along_the_parse():
    random = np.random.default_rng(0)
    size = len(WORDS)
    vectors = random.normal(size=(size, 3)).astype("f4")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    functions = [
        ("the", Role.MODIFIER),
        ("red", Role.MODIFIER),
        ("chase", Role.SUBJECT),
        ("chase", Role.OBJECT),
    ]
    rotations = [np.linalg.qr(random.normal(size=(3, 3))).Q for _ in functions]
    keys = [(INDEX[word] * len(Role) + role) * size + np.arange(size) for word, role in functions]
    phrases = sparse.csr_array(np.concatenate([vectors @ rotation.T for rotation in rotations]))
    space = Space(vectors, np.concatenate(keys), phrases, np.eye(3, dtype="f4"))
    v = dict(zip(WORDS, vectors, strict=True))
    the, red, subject, object_ = rotations

    def encode(tree, min_examples=size):
        sentences = list(read_trees([tree]))
        return LexicalFunctions(space, VOCABULARY, lambda _: sentences, min_examples).encode(["", "text"])[1]

    dogs = the @ (v["red"] + red @ v["dogs"])
    assert encode(ACTIVE) == pytest.approx(v["chase"] + subject @ dogs + object_ @ v["cats"], abs=0.01)
    assert encode(COPULA) == pytest.approx(v["cats"] + v["dogs"] + v["red"], abs=1e-6)
    plain_sum = sum(v[word] for word in ("red", "dogs", "chase", "cats"))
    assert encode(ACTIVE, min_examples=size + 1) == pytest.approx(plain_sum, abs=1e-6)


def test_positive_pmi_on_a_worked_example():
    weights = positive_pmi(sparse.csr_array(np.array([[3, 1], [0, 2]], "f4")), np.array([0.5, 0.5], "f4"))
    assert weights.toarray() == pytest.approx(np.log([[1.5, 1], [1, 2]]))


def test_a_phrases_vector_comes_from_the_words_around_it_in_its_sentence():
    # Both "red dogs" and "cats" are seen only before "chase"; "red parks" is too rare.
    red_dogs = "(S (NP (JJ red) (NNS dogs)) (VP (VBP chase)))"
    trees = [red_dogs, "(S (NP (NNS cats)) (VP (VBP chase)))"] * 5 + ["(NP (JJ red) (NNS parks))"] * 4
    space = build_space(
        lambda: [find_relations(table_of(part), INDEX) for part in (trees[:3], trees[3:])], len(WORDS)
    )
    nouns, phrases = space.examples(INDEX["red"], Role.MODIFIER)
    assert nouns == pytest.approx(space.word_vectors[[INDEX["dogs"]]])
    assert phrases == pytest.approx(space.word_vectors[[INDEX["cats"]]], abs=1e-5)
    assert np.linalg.norm(phrases) == pytest.approx(1)


def test_held_out_documents_are_not_counted_and_a_large_corpus_is_sampled(tmp_path):
    table = pa.concat_tables([table_of([ACTIVE]), table_of([COPULA], doc_hash=0)])
    shards = [write_shard(tmp_path / f"{n}.parquet", table, schemas.PARSED, {"tokens": 11}) for n in range(4)]
    parsed = publish_dataset(tmp_path, schemas.PARSED, shards)

    def tokens(held_out, max_words):
        return sum(len(batch.words) for batch in training_relations(parsed, INDEX, held_out, max_words))

    assert (tokens(0, 44), tokens(0.1, 44), tokens(0, 22)) == (44, 24, 22)


def test_a_corpus_with_nothing_to_count_gives_zero_vectors():
    for batches in ([], [find_relations(table_of(["(ROOT (NN dogs))"]), INDEX)]):
        assert not build_space(batches.copy, len(WORDS)).word_vectors.any()


def test_the_cues_on_a_worked_example():
    pairs = [Item(("The dogs are running.", "A dog runs in green parks")), Item(("the", ""))]
    assert shallow_cues(pairs) == pytest.approx(np.array([[2 * 2 / (2 + 4), 2], [0, 1]]))


@pytest.mark.parametrize("task", ["msrvid", "onwn2"])
def test_only_plf_gets_cues_weighted_on_the_training_pairs_and_the_table_says_so(model_of, task):
    random = np.random.default_rng(0)
    vectors = {word: random.normal(size=3) for word in WORDS[:8]}
    plain, cued = model_of(vectors), model_of(vectors)
    cued.uses_cues = True
    texts = [" ".join(random.choice(WORDS[:8], length)) for length in random.integers(1, 7, 120)]
    items = [
        Item(pair, random.random(), split="train" if number < 30 else "test")
        for number, pair in enumerate(zip(texts[:60], texts[60:], strict=True))
    ]
    features = np.column_stack([[plain.similarity(*item.texts) for item in items], shallow_cues(items)])
    ratings = np.array([item.rating for item in items])

    def expected(columns):
        fitted = LinearRegression().fit(features[:30, columns], ratings[:30])
        return 100 * np.corrcoef(fitted.predict(features[30:, columns]), ratings[30:])[0, 1]

    rows = [Row("sum", plain), Row("plf", cued)]
    (scores,) = score_rows(rows, {task: TASKS[task]}, Benchmarks({task: items}, {}))
    cosine_alone = 100 * np.corrcoef(features[30:, 0], ratings[30:])[0, 1]
    assert scores.rows["sum"].value == pytest.approx(cosine_alone, abs=0.01)
    assert scores.rows["plf"].value == pytest.approx(expected([0, 1, 2]), abs=0.01)
    (note,) = (note for note in every_score([scores]).notes if "overlap" in note)
    assert note.startswith(f"On {task}, plf adds")
    assert note.endswith(f"alone scores {cosine_alone:.1f}, and those two cues alone {expected([1, 2]):.1f}.")

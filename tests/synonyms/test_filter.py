import pytest

import phrasemill
from phrasemill.model.relations import Relations
from phrasemill.synonyms.filter import Filter
from phrasemill.synonyms.forms import are_spellings, term_key
from tests.model.toy import save_words


def pairs(text):
    return [pair.strip().split("/") for pair in text.split(",")]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return phrasemill.load(
        save_words(tmp_path_factory.mktemp("words"), ["hong", "kong"], phrases=["hong kong"])
    )


def objections(model, text, *rows):
    judge = Filter(model, Relations(*map(list, zip(*rows, strict=True))) if rows else None)
    return {
        (first, second): judge.objection(term_key(first), term_key(second))
        for pair in pairs(text)
        for first, second in (pair, pair[::-1])
    }


EXPECTED = {
    "opposites": """male/female, men/women, increased/decreased, elevated/reduced, higher/lower, left/right,
        left ventricle/right ventricle, hypertension/hypotension, hyperglycaemia/hypoglycemia, able/unable,
        typical/atypical, smokers/non-smokers, smokers/nonsmokers, preoperative/postoperative, input/output,
        inpatients/outpatients, painful/painless, sugar/sugar-free, upregulation/downregulation""",
    "siblings": """type 1/type 2, type 1 diabetes/type II diabetes, hepatitis A/hepatitis B, cd4/cd8,
        simvastatin/atorvastatin, gastritis/hepatitis, monday/tuesday, northern/southern, weekly/monthly""",
    "broader and narrower terms": "diabetes/type 2 diabetes, cancer/breast cancer, vitamin/vitamin A",
    "forms of one word": "tumor/tumours, metastasis/metastases, blood donor/donor blood, follow up/follow-up",
    "halves of one name": "hong/kong",
    "words that only look alike": "histidine/histamine, fungus/fungal",
    None: """oil/petroleum, kidney failure/renal failure, illness/sickness, tumor/tumour, edema/oedema,
        type 2/type II, breast cancer/cancer of the breast, decrease/reduce, mi/myocardial infarction,
        doctor/physician, treatment/management""",
}


@pytest.mark.parametrize("reason", EXPECTED)
def test_without_a_corpus_words_and_spelling_decide(model, reason):
    found = objections(model, EXPECTED[reason])
    assert found == dict.fromkeys(found, reason)


@pytest.mark.parametrize(
    ("relation", "reason"),
    [
        ("coordinated", "siblings"),
        ("broader", "broader and narrower terms"),
        ("adjacent", "halves of one name"),
    ],
)
def test_the_corpus_rules_out_a_pair_in_every_inflection_and_phrase(model, relation, reason):
    text = "aspirin/analgesic, aspirin/analgesics, aspirin dose/analgesic dose"
    assert set(objections(model, text).values()) == {None}
    assert set(objections(model, text, ("analgesics", "aspirin", relation, 2)).values()) == {reason}


def test_a_stated_name_outweighs_a_little_coordination_but_never_an_opposite(model):
    rows = [("hives", "urticaria", "alias", 1), ("hives", "urticaria", "coordinated", 2)]
    assert set(objections(model, "hives/urticaria", *rows).values()) == {None}
    assert set(objections(model, "hives/urticaria", *rows, rows[1]).values()) == {"siblings"}
    assert set(objections(model, "male/female", ("male", "female", "apposed", 9)).values()) == {"opposites"}


def test_spellings_are_told_from_words_that_only_look_alike():
    same = """leukaemia/leukemia, randomised/randomized, centres/centers, follow-up/followup,
        diarrhoea/diarrhea,
        health care/healthcare, labelled/labeled, naïve/naive, crohn's disease/crohn disease, IL-6/IL6"""
    other = "four/for, poet/pet, filling/filing, tour/tor, prise/prize, follow-up/follow up, type 1 2/type 12"
    found = [pair for pair in pairs(f"{same},{other}") if are_spellings(*map(term_key, pair))]
    assert found == pairs(same)

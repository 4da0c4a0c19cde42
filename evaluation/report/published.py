"""Tables 1 and 2 of Pham, Kruszewski, Lazaridou and Baroni (2015). None of these was measured here."""

PAPER_WORDS = 2.8e9

_COLUMNS = {
    "word": ["men", "wss", "wsr", "rg", "ap", "esslli", "an"],
    "sentence": ["sick-r", "sick-e", "msrvid", "onwn1", "onwn2", "sst"],
}
PAPER = f"Published: Pham et al. (2015), {PAPER_WORDS / 1e9}B words"
_BEST = "Published: best known to them, other corpora and resources"
_FIGURES: dict[str, dict[str, dict[str, list[int | None]]]] = {
    "word": {
        PAPER: {
            "Skip-gram": [78, 77, 66, 80, 65, 82, 63],
            "C-BOW": [80, 78, 68, 83, 71, 77, 68],
            "C-PHRASE": [79, 79, 70, 83, 65, 84, 69],
        },
        _BEST: {"State of the art": [80, 80, 70, 86, 79, 91, 82]},
    },
    "sentence": {
        PAPER: {
            "Skip-gram": [70, 72, 74, 66, 62, 78],
            "C-BOW": [70, 74, 74, 69, 63, 79],
            "C-PHRASE": [72, 75, 79, 70, 65, 79],
            "PLF": [57, 72, 79, None, 67, None],
            "PV": [67, 75, 77, 66, 66, 77],
        },
        _BEST: {"State of the art": [83, 85, 88, 71, 75, 88]},
    },
}


def published_scores(level: str) -> dict[str, dict[str, dict[str, int]]]:
    """By source, model and task."""
    return {
        source: {
            model: {task: score for task, score in zip(_COLUMNS[level], scores, strict=True) if score}
            for model, scores in models.items()
        }
        for source, models in _FIGURES.get(level, {}).items()
    }

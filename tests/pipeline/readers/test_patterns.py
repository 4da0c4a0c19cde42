import re
from pathlib import Path

ROOT = Path(__file__).parents[3]
POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5, Python matches `(?:X)*+` wrongly. `(?>(?:X)*)` means the same, and works."""
    files = [
        path
        for folder in ("phrasemill", "pipeline", "training", "evaluation")
        for path in (ROOT / folder).rglob("*.py")
    ]
    assert ROOT / "pipeline/readers/wikitext.py" in files
    assert [path.name for path in files if POSSESSIVE_GROUP.search(path.read_text(encoding="utf-8"))] == []

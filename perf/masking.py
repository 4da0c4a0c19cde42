"""How fast private strings are found, and how many in public text. Each find is written down for review."""

import json
import lzma
import time
from collections import Counter

from perf.harness import Bench, Figure
from phrasemill.text.private import find_private

_TEXTS = {"Wikipedia": "corpus/enwiki*.jsonl.xz", "medical": "jobs/text_biomed/*.jsonl.xz"}
_CONTEXT = 30


def measure(bench: Bench) -> list[Figure]:
    figures = []
    for name, pattern in _TEXTS.items():
        kinds, finds, words, seconds = Counter[str](), [], 0, 0.0
        for path in sorted(bench.data.glob(pattern)):
            with lzma.open(path) as lines:
                for text in (json.loads(line)["text"] for line in lines):
                    started = time.process_time()
                    found = find_private(text)
                    seconds += time.process_time() - started
                    words += len(text.split())
                    kinds.update(item.kind for item in found)
                    finds += [
                        f"{kind}: {text[max(a - _CONTEXT, 0) : b + _CONTEXT]!r}\n" for a, b, kind in found
                    ]
        (bench.scratch / f"masked-{name}.txt").write_text("".join(finds), encoding="utf-8")
        details: dict[str, float | str] = {
            "words": words,
            "words per second": round(words / seconds),
            **kinds,
        }
        figures.append(Figure(f"masked in a million {name} words", 1e6 * len(finds) / words, details=details))
    return figures

"""One spelling of spaces and quotes, for corpus and queries alike."""

import re
import unicodedata

_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff\ud800-\udfff]"
)
_REPLACEMENTS = {
    **dict.fromkeys("‘’‚‛´\u1ffdʼ`\u1fef", "'"),
    **dict.fromkeys("“”„‟", '"'),
    **dict.fromkeys("‐‑", "-"),
    "…": "...",
    **{ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄ"},
}
_REPLACED = re.compile(f"[{''.join(_REPLACEMENTS)}]")


def normalize(text: str) -> str:
    """Compose accents, straighten quotes, remove invisible characters and collapse white space."""
    text = _REPLACED.sub(lambda match: _REPLACEMENTS[match[0]], _INVISIBLE.sub("", text))
    return " ".join(unicodedata.normalize("NFC", text.replace("''", '"')).split())

"""SubRip and WebVTT subtitles, through pysubs2: a file is a document, and cues are joined into sentences."""

import html
import re
from collections.abc import Iterator

import pysubs2

from phrasemill.pipeline.readers.parts import in_parts
from phrasemill.pipeline.readers.prose import ends_like_prose
from phrasemill.pipeline.readers.records import Document, Input

_TIMES = r"(?:\d+:)?\d\d?:\d\d[,.]\d{2,3} *--> *\d"
_START = re.compile(rf"WEBVTT\b|(?:\d+ *\n\s*)?{_TIMES}")
_CUE = re.compile(rf" *{_TIMES}")
_WORD_TIME = re.compile(r"<[\d:.]+>")
_SOUND = re.compile(r"\[[^\[\]]{0,80}\]|\([^()a-z]{0,80}\)|^\([^()]{0,80}\)$|[♪♫]")
_SPEAKER = re.compile(r"(?:[-–] ?|>> ?)(?:[A-Z][A-Z .]{1,20}: )?|[A-Z][A-Z .]{1,20}: ")
_BATCH_LINES = 3000
_PAUSE_MILLISECONDS = 2000
_LONGEST_LINE = 1000


def recognises(head: str) -> object:
    return _START.match(head)


def read(source: Input) -> Iterator[Document]:
    return in_parts(source.name, _utterances(source), "raw")


def _cues(source: Input) -> Iterator[pysubs2.SSAEvent]:
    """pysubs2 holds all that it is given, and would take WebVTT's notes and cue names for text."""
    held: list[str] = []
    in_cue, room = False, 0
    for number, line in source.lines():
        if _CUE.match(line):
            if len(held) > _BATCH_LINES:
                yield from pysubs2.SSAFile.from_string("\n".join(held), "vtt")
                held = []
            held.append(line.replace(",", "."))
            in_cue, room = True, _BATCH_LINES
        elif in_cue and (room := room - 1):
            # pysubs2 takes a number at the end for the next cue's, so it is given one.
            held.append(_WORD_TIME.sub("", line) if line else "0")
            in_cue = bool(line)
        else:
            in_cue = False
            if line.strip() and not line.strip().isdecimal():
                source.dropper(number)("not a cue", line)
    yield from pysubs2.SSAFile.from_string("\n".join([*held, "0" * in_cue]), "vtt")


def _utterances(source: Input) -> Iterator[str]:
    held, previous, end = "", "", 0
    for cue in _cues(source):
        if held and cue.start - end > _PAUSE_MILLISECONDS and not held.endswith(","):
            yield held
            held = ""
        is_rolling, end = cue.start - end < 50, cue.end
        for line in filter(None, map(str.strip, html.unescape(cue.plaintext).split("\n"))):
            # Automatic captions show each line twice as it rolls up.
            if line == previous and is_rolling:
                continue
            previous, speaker = line, _SPEAKER.match(line)
            if held and (
                speaker
                or len(held) > _LONGEST_LINE
                or (
                    ends_like_prose(held)
                    and line[0].isupper()
                    and not held.endswith(("Mr.", "Mrs.", "Ms.", "Dr.", "St."))
                )
            ):
                yield held
                held = ""
            line = _SOUND.sub(
                lambda sound: source.dropper(1)("sound in subtitles", sound[0]) or "",
                line[speaker.end() if speaker else 0 :],
            )
            held = f"{held} {line}".strip()
    yield held

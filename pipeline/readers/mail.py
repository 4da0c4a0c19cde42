"""Mail, as an mbox or one message a file: the bodies, without quotations and signatures."""

import email
import re
from collections.abc import Iterator
from email.message import Message

from phrasemill.errors import PhrasemillError
from phrasemill.pipeline.readers import markup
from phrasemill.pipeline.readers.records import MAX_DOCUMENT_CHARACTERS, Document, Drop, Input
from phrasemill.text.decoding import TextReader, decode

_SEPARATOR = r"From (?:\S+ +(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .*\d|(?:\S+@\S+|MAILER-DAEMON|-) *\r?(?=\n))"
_STARTS_MESSAGE = re.compile(rb"(?:\xef\xbb\xbf)?" + _SEPARATOR.encode())
_HEADERS = re.compile(rf"(?:{_SEPARATOR}.*\n)?(?>(?:[\w-]+:.*\n(?:[ \t]+\S.*\n)*)+)")
_UNDECODABLE = (LookupError, ValueError, RecursionError)
# Mail programs give these names to whatever their machine uses.
_VAGUE_CHARSETS = ("us-ascii", "iso-8859-1", "unknown-8bit", "x-unknown", "default")
_SENDER = re.compile(r"^From[: ]", re.M | re.I)
_USUAL_HEADER = re.compile(r"^(?:Subject|Date|Message-ID|MIME-Version|Received):", re.M | re.I)
# All that follows is someone else's, or is repeated in every message.
_TAIL = re.compile(
    r"^(?:-- $|--(?=(?:\n.+){1,8}\s*\Z)|[ \t]*-{2,30} ?(?:Original [Mm]essage|Forwarded)|_{20,}\n"
    r"|From: .*\n(?:Sent|Date|To): |Sent from my )",
    re.M,
)
_QUOTATION = re.compile(
    r"^(?:(?:On .{0,200}(?:\n.{0,200})?|.{0,200})(?:wrote|writes): *\n\s{0,9}(?=>))?"
    r"(?:[ \t]{0,4}>(?!From ).*\n?)+",
    re.M,
)
_HTML_QUOTATION = re.compile(r"<(?:blockquote[^<>]*type=.?cite|div[^<>]*(?:gmail_quote|divRplyFwdMsg))", re.I)


def recognises(head: str) -> bool:
    headers = _HEADERS.match(head)
    return bool(headers and _SENDER.search(headers[0]) and _USUAL_HEADER.search(headers[0]))


def _messages(source: Input) -> Iterator[bytes]:
    """`mailbox` needs a file on disk. Of a huge message only the start is kept: attachments come last."""
    held = bytearray()
    # Latin-1 keeps the bytes for each message's own charset, and attachments may be binary.
    reader = TextReader(source.stream, source.place, "latin-1")
    reader.is_strict = False
    for text in reader.blocks(0, 1 << 16):
        line = text.encode("latin-1")
        if _STARTS_MESSAGE.match(line):
            if held.strip():
                yield bytes(held)
            held.clear()
        elif len(held) < MAX_DOCUMENT_CHARACTERS:
            held += line if held else line.removeprefix(b"\xef\xbb\xbf").lstrip()
    yield bytes(held)


def read(source: Input) -> Iterator[Document]:
    for number, data in enumerate(_messages(source), start=1):
        try:
            text = _body(email.message_from_bytes(data), source, number)
        except (PhrasemillError, *_UNDECODABLE) as error:
            fault = getattr(error, "cause", error)
            source.broken(
                number, f"the message cannot be decoded ({fault}); corpus.encoding serves one with no charset"
            )
        else:
            yield Document(source.id(number), text)


def body_of(text: str, source: Input, key: object) -> str:
    """For a whole message in a table's cell, whose bytes have been decoded once already."""
    try:
        return _body(email.message_from_bytes(text.encode(errors="replace")), source, key, is_utf8=True)
    except (PhrasemillError, *_UNDECODABLE):
        return text.partition("\n\n")[2]


def _text_parts(message: Message, drop: Drop) -> list[Message]:
    if message.get_content_disposition() == "attachment" or message.get_content_maintype() == "message":
        drop("attachment", message.get_content_type())
    elif message.is_multipart():
        found = [_text_parts(part, drop) for part in message.get_payload() if isinstance(part, Message)]
        if message.get_content_subtype() == "alternative":
            return next(filter(None, found), [])
        return [part for parts in found for part in parts]
    elif message.get_content_type() in ("text/plain", "text/html"):
        return [message] if str(message.get_payload()).strip() else []
    else:
        drop("attachment", message.get_content_type())
    return []


def _body(message: Message, source: Input, key: object, is_utf8: bool = False) -> str:
    drop, texts = source.dropper(key), []
    for part in _text_parts(message, drop):
        data, charset = part.get_payload(decode=True), part.get_content_charset("us-ascii")
        assert isinstance(data, bytes)
        if is_utf8 or charset == "utf-8":
            text = decode(data, source.id(key))
        elif charset in _VAGUE_CHARSETS:
            text = source.decode(data, key)
        else:
            text = data.decode(charset).replace("\r\n", "\n")
        if part.get_content_subtype() == "html" and markup.is_within_limits(text):
            text = markup.page_text(_before(_HTML_QUOTATION, text, drop), drop)
        elif str(part.get_param("format", "")).lower() == "flowed":
            space = "" if str(part.get_param("delsp", "")).lower() == "yes" else " "
            text = re.sub(r"(?<!^--) \n(?![>\n])", space, text, flags=re.M)
        text = _QUOTATION.sub(lambda quoted: drop("quoted mail or signature", quoted[0]) or "\n", text)
        texts.append(_before(_TAIL, text, drop).replace("\n>From ", "\nFrom ").removeprefix(">"))
    return "\n\n".join(texts)


def _before(mark: re.Pattern[str], text: str, drop: Drop) -> str:
    if not (found := mark.search(text)):
        return text
    drop("quoted mail or signature", text[found.start() :])
    return text[: found.start()]

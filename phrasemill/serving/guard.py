"""Who may ask, and how much: the checks that every request passes before it is parsed."""

import hashlib
import hmac
import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from phrasemill.errors import PhrasemillError
from phrasemill.serving.refusals import MOST_BYTES, Refusal, too_large

TOKEN_VARIABLE = "PHRASEMILL_TOKEN"

_SHORTEST_TOKEN = 16
_MAKE_TOKEN = f"export {TOKEN_VARIABLE}=$(openssl rand -hex 24)"
_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d*)?", re.ASCII)
# These hold nothing of the model or the corpus, and a browser must load them before it can send a token.
_PUBLIC = re.compile(r"/|/docs|/openapi\.json|/(page|swagger)/[\w.-]+")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    return address.is_loopback if (address := _address(host)) else host == "localhost"


def _host_name(header: str) -> str:
    found = _HOST.fullmatch(header.lower())
    return (found["address"] or found["name"]) if found else ""


@dataclass(frozen=True)
class Access:
    """Cannot be made for a server that others could reach without a token."""

    host: str = "127.0.0.1"
    names: Sequence[str] = ()  # that clients may call it by, besides localhost and its addresses
    token: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if not (_address(self.host) or self.host == "localhost"):
            remedy = "give one such as 127.0.0.1 or 0.0.0.0, and any names with --allow-host"
            raise PhrasemillError("--host", f"{self.host!r} is not an IP address", remedy)
        for name in self.names:
            if not _host_name(name):
                remedy = "give one such as vectors.example.com"
                raise PhrasemillError("--allow-host", f"{name!r} is not a host's name", remedy)
        if not self.token and (self.names or not _is_loopback(self.host)):
            place = f"--allow-host {self.names[0]}" if _is_loopback(self.host) else f"--host {self.host}"
            cause = "other machines could reach the server, so it needs a token"
            raise PhrasemillError(place, cause, f"set one, as with `{_MAKE_TOKEN}`")
        if self.token and not re.fullmatch(f"[!-~]{{{_SHORTEST_TOKEN},}}", self.token):
            cause = f"a token needs {_SHORTEST_TOKEN} or more ASCII characters, and no spaces"
            raise PhrasemillError(TOKEN_VARIABLE, cause, f"make one with `{_MAKE_TOKEN}`")

    def knows(self, header: str) -> bool:
        """Another site can point its own name at this server, but cannot take an address for its name."""
        name = _host_name(header)
        if _is_loopback(name) or name in map(_host_name, self.names):
            return True
        return bool(_address(name)) and not _is_loopback(self.host)

    def admits(self, authorization: str) -> bool:
        if not self.token:
            return True
        scheme, _, given = authorization.partition(" ")
        # Digests are of one length, so the time tells nothing of the token's.
        ours, theirs = (hashlib.sha256(token.encode()).digest() for token in (self.token, given.strip()))
        return hmac.compare_digest(ours, theirs) and scheme.lower() == "bearer"


class Guard:
    """ASGI middleware. It leaves `is_admitted` in the request's state."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            self._check(scope)
        except Refusal as refusal:
            await refusal.response()(scope, receive, send_with_policy)
        else:
            await self._app(scope, receive, send_with_policy)

    def _check(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        if not self._access.knows(headers.get("host", "")):
            message = "the server is not known by this name; use its address, or start it with --allow-host"
            raise Refusal(400, "unknown_host", message)
        is_admitted = self._access.admits(headers.get("authorization", ""))
        scope.setdefault("state", {})["is_admitted"] = is_admitted
        if not _PUBLIC.fullmatch(scope["path"]):
            if _is_from_another_site(headers):
                raise Refusal(403, "cross_origin", "another site's page may not use this server")
            is_probe = scope["path"] == "/health" and "authorization" not in headers
            if not (is_admitted or is_probe):
                message = "the token is missing or wrong; send it as `Authorization: Bearer TOKEN`"
                raise Refusal(401, "invalid_api_key", message)
        # Starlette counts a chunked body for us, but would refuse this one in plain text.
        if int(headers.get("content-length", 0)) > MOST_BYTES:
            raise too_large()
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        if scope["method"] == "POST" and media_type != "application/json":
            raise Refusal(415, "not_json", "send JSON, with `Content-Type: application/json`")


def _is_from_another_site(headers: Headers) -> bool:
    """Browsers send the first header only to HTTPS and loopback. Other clients send neither."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2].lower() != headers["host"].lower()

"""Every error that a client gets, in the shape of OpenAI's."""

import json

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from phrasemill.errors import PhrasemillError

MOST_BYTES = 2 << 20


class Fault(BaseModel):
    message: str
    type: str
    param: str | None = Field(description="The request's field that is at fault.")
    code: str


class ErrorAnswer(BaseModel):
    error: Fault


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param

    def response(self) -> Response:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        fault = {"message": str(self), "type": kind, "param": self.param, "code": self.code}
        headers = {"WWW-Authenticate": "Bearer"} if self.status == 401 else None
        return Response(json.dumps({"error": fault}), self.status, headers, "application/json")


def too_large() -> Refusal:
    return Refusal(413, "too_large", f"a request may have {MOST_BYTES:,} bytes; send it in parts")


def _invalid(error: RequestValidationError) -> Refusal:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return Refusal(400, "invalid_json", f"the body is not JSON ({first['ctx']['error']})")
    names = [str(name)[:50] for name in first["loc"][1:]]
    place = "".join(f"[{name}]" if depth else name for depth, name in enumerate(names)) or "the body"
    message = f"{place}: {first['msg'].removeprefix('Value error, ').replace(' after validation', '')}"
    status, code = (413, "too_large") if first["type"].endswith("too_long") else (400, "invalid_value")
    return Refusal(status, code, message, names[0] if names else None)


async def explain_error(request: Request, error: Exception) -> Response:
    if isinstance(error, Refusal):
        return error.response()
    if isinstance(error, RequestValidationError):
        return _invalid(error).response()
    if isinstance(error, PhrasemillError):
        return Refusal(400, "unsupported", f"{error.cause}; {error.remedy}").response()
    if isinstance(error, HTTPException):
        if error.status_code == 413:
            return too_large().response()
        message = f"{request.method} {request.url.path[:100]}: {error.detail}; /docs lists the API"
        response = Refusal(error.status_code, "invalid_request", message).response()
        response.headers.update(error.headers or {})
        return response
    return Refusal(500, "internal_error", "the server failed; its log has the cause").response()


EXPLAINED = (Refusal, RequestValidationError, PhrasemillError, HTTPException, Exception)

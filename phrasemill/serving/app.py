"""The application, and running it on a socket."""

import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from anyio import to_thread
from fastapi import Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from phrasemill.errors import PhrasemillError
from phrasemill.serving.following import Follower
from phrasemill.serving.guard import Access, Guard
from phrasemill.serving.refusals import EXPLAINED, MOST_BYTES, explain_error
from phrasemill.serving.routes import router

_PAGE = Path(__file__).with_name("page")
# The work is mostly Python's, so more threads would add memory and no speed. These let a short request
# pass a long one.
_THREADS = 4
_MOST_CONNECTIONS = 1000
# Longer than clients keep an idle connection, or the server could close one just as it is used.
_KEEP_ALIVE_SECONDS = 120
_SHUTDOWN_SECONDS = 10


def make_app(follower: Follower, access: Access) -> ASGIApp:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = _THREADS
        with follower.following():
            yield

    app = FastAPI(
        title="phrasemill",
        version="1",
        summary="Embeddings, neighbours, matches and search. Each answer names the release that made it.",
        lifespan=lifespan,
        max_body_size=MOST_BYTES,
        docs_url=None,
        redoc_url=None,
        exception_handlers=dict.fromkeys(EXPLAINED, explain_error),
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.follower = follower
    app.state.dictionary_ids = None if follower.dictionary is None else len(follower.dictionary.names_by_id())
    # This only tells the OpenAPI page to ask for the token. The guard checks it.
    app.include_router(router, dependencies=[Depends(HTTPBearer(auto_error=False))] if access.token else [])

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    # FastAPI's own has an inline script, which the content policy forbids.
    @app.get("/docs", include_in_schema=False)
    async def docs() -> FileResponse:
        return FileResponse(_PAGE / "docs.html")

    app.mount("/page", StaticFiles(directory=_PAGE))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    return Guard(app, access)


def listen(access: Access, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in access.host else socket.AF_INET
    try:
        return socket.create_server((access.host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0].lower()
        remedy = "choose another --port, or 0 for any free one, and a --host of this machine's"
        raise PhrasemillError(f"{access.host} port {port}", cause, remedy) from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def make_server(follower: Follower, access: Access) -> uvicorn.Server:
    """It logs no request, since a query may be private."""
    config = uvicorn.Config(
        make_app(follower, access),
        log_config=None,
        log_level=logging.WARNING,
        access_log=False,
        server_header=False,
        ws="none",
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)

"""Serve the notebook, to this computer only."""

from __future__ import annotations

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import marimo
import uvicorn
from starlette.applications import Starlette
from starlette.middleware.trustedhost import TrustedHostMiddleware

LOOPBACK = "127.0.0.1"
NOTEBOOK = Path(__file__).with_name("notebook.py")


def listen(port: int) -> socket.socket:
    """Port 0 takes any free one. From here on, a browser's connection waits to be served."""
    return socket.create_server((LOOPBACK, port))


def serve(listener: socket.socket) -> None:
    """Until Ctrl-C."""
    config = uvicorn.Config(_application(), log_level="warning", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])


def _application() -> Starlette:
    """The notebook runs as an app, so a page can move its controls but cannot run code."""
    managers = []

    def note_manager(app: Any) -> Any:
        managers.append(app.state.session_manager)
        return app

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        for manager in managers:  # or a session's threads keep Python from exiting
            await manager.shutdown()

    builder = marimo.create_asgi_app(quiet=True)
    app = Starlette(lifespan=lifespan)
    app.mount("", builder.with_app(path="", root=str(NOTEBOOK), middleware=[note_manager]).build())
    # Another site could otherwise reach it by pointing its own name at this computer.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
    return app

"""Every request passes here first. Gradio by itself would serve any cached file and fetch any URL it is given."""

import json
import re
import shutil
from collections.abc import Container
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scenepool.web import limits
from scenepool.web.workspace import Workspace

_FILE = re.compile(r"/gradio_api/file[=/](.*)", re.DOTALL)
_UNUSED = re.compile(r"/gradio_api/(proxy=|deep_link|process_recording|component_server|upload_progress)")
_UPLOAD = re.compile(r"/gradio_api/upload/*$")


class Gate:
    """`public` holds the only files that may be fetched."""

    def __init__(self, app: ASGIApp, workspace: Workspace, public: Container[str]) -> None:
        self._app, self._workspace, self._public = app, workspace, public
        self._arriving = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        try:
            if scope["type"] == "http":
                file = _FILE.search(scope["path"])
                if (file and file[1] not in self._public) or _UNUSED.search(scope["path"]):
                    raise HTTPException(403, "This is not served.")
                if scope["method"] == "POST" and _UPLOAD.search(scope["path"]):
                    app = JSONResponse(await self._store_uploads(scope, receive))
                elif scope["method"] == "POST":
                    receive = await self._screened(scope, receive)
        except HTTPException as refusal:
            app = PlainTextResponse(refusal.detail, refusal.status_code)
        except ClientDisconnect:
            return
        await app(scope, receive, send)

    async def _store_uploads(self, scope: Scope, receive: Receive) -> list[str]:
        too_large = HTTPException(413, f"An upload may hold {limits.UPLOAD_BYTES / 1e9:g} GB. Send it in parts.")
        if int(Request(scope).headers.get("content-length", 0)) > limits.UPLOAD_BYTES:
            raise too_large
        room, size = await run_in_threadpool(self._workspace.room), 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            self._arriving += len(message.get("body", b""))
            if size > limits.UPLOAD_BYTES:
                raise too_large
            if self._arriving > room:
                raise HTTPException(507, limits.DISK_FULL)
            return message

        try:
            async with Request({**scope, "app": None}, counted).form(max_files=limits.PHOTOS) as form:
                files = [file for file in form.getlist("files") if isinstance(file, UploadFile)]
                return [await run_in_threadpool(self._store, file) for file in files]
        finally:
            self._arriving -= size

    def _store(self, file: UploadFile) -> str:
        path = self._workspace.new_upload(file.filename or "")
        with path.open("wb") as stored:
            shutil.copyfileobj(file.file, stored)
        return str(path)

    async def _screened(self, scope: Scope, receive: Receive) -> Receive:
        """The request with every file that is not one of our uploads taken out."""
        body = bytearray()
        async for chunk in Request(scope, receive).stream():
            body += chunk
            if len(body) > limits.REQUEST_BYTES:
                raise HTTPException(413, f"A request may hold {limits.REQUEST_BYTES // 10**6} MB of text.")
        try:
            screened = json.dumps(json.loads(body, object_hook=self._own_file_only)).encode() if body else b""
        except (ValueError, RecursionError) as error:
            raise HTTPException(400, "The request is not JSON.") from error
        waiting = [{"type": "http.request", "body": screened}]

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        return replay

    def _own_file_only(self, value: dict[str, Any]) -> dict[str, Any] | None:
        return None if "path" in value and not self._workspace.is_upload(value["path"]) else value

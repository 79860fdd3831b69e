"""Stop work that nobody waits for, or callers that time out and retry would build a backlog."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send


class DropAbandoned:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        body: asyncio.Queue[Message] = asyncio.Queue(maxsize=1)

        async def listen() -> None:
            while (message := await receive())["type"] != "http.disconnect":
                await body.put(message)

        answering = asyncio.ensure_future(self._app(scope, body.get, send))
        tasks = answering, asyncio.create_task(listen())
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            return done.pop().result()
        finally:
            for task in tasks:
                task.cancel()

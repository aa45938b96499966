"""The services by which a plugin adds to an agent: slash commands and model adapters."""

import inspect
from collections.abc import Iterable, Iterator
from contextlib import aclosing, closing, contextmanager
from typing import Any

from ._body import Body, Function
from ._call import Call
from ._fault import Fault, fault_of
from ._registrations import Service
from .wire import Object


def command_service(function: Function, name: str | None, hint: str | None, secret: bool) -> Service:
    body = Body(function)
    summary = (inspect.getdoc(function) or "").partition("\n")[0]

    def run(invocation: Object, call: Call) -> Object:
        return _reply(body(invocation["input"], call))

    async def run_async(invocation: Object, call: Call) -> Object:
        return _reply(await body(invocation["input"], call))

    description = {"description": summary, "hint": hint, "secret": secret}
    methods = {"describe": lambda: description, "run": run_async if body.is_async else run}
    return Service(f"command/{name or function.__name__}", methods)


def _reply(value: object) -> Object:
    if isinstance(value, dict) and value.keys() <= {"text", "prompt"}:
        return value
    if value is None or isinstance(value, str):
        return {"text": value or ""}
    raise Fault(f'a command returns a str, None, or a dict with "text" or "prompt"; this one returned {value!r}')


class _Chunks:
    """Makes the chunks of one reply from what an adapter yields."""

    def __init__(self) -> None:
        self._blocks = 0
        self._text_index: int | None = None
        self._reason: Object = {"kind": "stop"}
        self._finish: Object | None = None

    def of(self, piece: str | Object) -> Iterator[Object]:
        if isinstance(piece, str):
            index = self._blocks if self._text_index is None else self._text_index
            piece = {"type": "text-delta", "index": index, "text": piece}
        elif piece["type"] == "tool-call":
            delta = {"id": piece["id"], "name": piece["name"], "argumentsDelta": piece["arguments"]}
            piece = {"type": "tool-call-delta", "index": self._blocks, **delta}
        if "index" in piece:
            self._blocks = max(self._blocks, piece["index"] + 1)
            self._text_index = piece["index"] if piece["type"] == "text-delta" else None
        if piece["type"] == "tool-call-delta":
            self._reason = {"kind": "tool-calls"}
        if piece["type"] == "finish":
            # Held back, since it must be last and some providers report the usage after it.
            self._finish = piece
        else:
            yield piece

    @contextmanager
    def finishing(self, call: Call) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if call.cancelled:
                raise
            fault = fault_of(error)
            failure = {"code": fault.code or "UNKNOWN", "message": fault.message}
            self._finish = {"type": "finish", "reason": {"kind": "error", "failure": failure}}
        call.send(self._finish or {"type": "finish", "reason": self._reason})


def adapter_service(function: Function, provider: str, models: Iterable[str], context_window: int | None) -> Service:
    is_async = inspect.isasyncgenfunction(function)
    if not is_async and not inspect.isgeneratorfunction(function):
        raise TypeError(f"the adapter {provider} must be a generator, which yields the pieces of a reply")
    body, known = Body(function), list(models)

    def describe(asked: Object) -> Object:
        return {"model": asked.get("model") or next(iter(known), None), "contextWindow": context_window}

    def stream(request: Any, call: Call) -> Object:
        chunks = _Chunks()
        with chunks.finishing(call), closing(body(request, call)) as pieces:
            for piece in pieces:
                for chunk in chunks.of(piece):
                    call.send(chunk)
        return {}

    async def stream_async(request: Any, call: Call) -> Object:
        chunks = _Chunks()
        with chunks.finishing(call):
            async with aclosing(body(request, call)) as pieces:
                async for piece in pieces:
                    for chunk in chunks.of(piece):
                        await call.send(chunk)
        return {}

    methods = {"describe": describe, "models": lambda: known, "stream": stream_async if is_async else stream}
    return Service(f"llm/{provider}", methods)

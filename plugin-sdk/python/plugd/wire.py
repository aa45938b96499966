"""The messages of the plugin protocol that an author meets. They are plain dicts, with the protocol's own keys."""

from enum import Enum
from typing import Any, Literal, TypedDict

VERSION = 1

Object = dict[str, Any]
Content = list[Object]
"""MCP content blocks."""
Level = Literal["debug", "info", "warn", "error"]


class Approval(str, Enum):
    """The answer to a request for approval. Only `ALLOWED_ONCE` is true."""

    ALLOWED_ONCE = "allowed-once"
    REJECTED = "rejected"
    CANCELLED = "cancelled"
    UNAVAILABLE = "unavailable"

    def __bool__(self) -> bool:
        return self is Approval.ALLOWED_ONCE


class CallContext(TypedDict, total=False):
    client: str
    session: str
    preset: str
    cwd: str


class ToolCall(TypedDict, total=False):
    callId: int
    rootCallId: int
    name: str
    arguments: Object
    annotations: Object


class ToolResult(TypedDict, total=False):
    isError: bool
    value: Any
    content: Content
    error: dict[str, str]
    meta: Any
    additionalContexts: list[Any]
    concludesTurn: bool
    valueWithheld: bool


class ToolFilter(TypedDict, total=False):
    tools: list[str]
    annotations: dict[str, bool]


class Decision(TypedDict, total=False):
    kind: Literal["allow", "deny", "ask"]
    reason: str


class Executed(TypedDict):
    call: ToolCall
    result: ToolResult


class Review(TypedDict, total=False):
    kind: Literal["accept", "block"]
    content: Content
    value: Any
    feedback: Content
    additionalContexts: list[Any]


class CallRecord(TypedDict, total=False):
    call: ToolCall
    context: CallContext
    result: ToolResult
    ruling: Literal["none", "allowed", "approved", "denied", "blocked"]
    ruledBy: str
    startedAt: int
    timings: dict[str, int]


class ApprovalRequest(TypedDict, total=False):
    id: str
    tool: str
    arguments: Object
    reason: str
    askedBy: str
    context: CallContext
    expiresAt: int


class Prompt(TypedDict):
    sections: list[Object]
    tools: list[Object]


class Job(TypedDict, total=False):
    id: str
    kind: str
    label: str
    status: Literal["running", "stopping", "completed", "killed", "failed"]
    detail: str
    row: str
    ownerSession: str
    startedAt: int
    finishedAt: int
    reported: bool


class JobEnd(TypedDict, total=False):
    status: Literal["completed", "killed", "failed"]
    detail: str
    output: str

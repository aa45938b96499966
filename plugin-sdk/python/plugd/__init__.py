"""Write plugd plugins in Python.

    from plugd import tool

    @tool
    def greet(name: str) -> str:
        '''Greets someone by name.'''
        return f"Hello, {name}!"

Mount the file with the row `- name: ./greet.py`. An `async def` runs on the plugin's event loop, and each call of a
plain `def` has a thread to itself. What the plugin prints goes to its log.
"""

from . import wire
from ._call import Call
from ._context import Context, Effect
from ._decorators import (
    adapter,
    apply,
    approver,
    around,
    command,
    guard,
    inject,
    on,
    on_result,
    part,
    post_execute,
    pre_execute,
    section,
    service,
    tool,
)
from ._fault import Fault
from ._registrations import Listener, Part, Section, Service
from ._stream import Stream
from ._tool import Tool
from ._waiting import Reply, Signal

__all__ = [
    "Call",
    "Context",
    "Effect",
    "Fault",
    "Listener",
    "Part",
    "Reply",
    "Section",
    "Service",
    "Signal",
    "Stream",
    "Tool",
    "adapter",
    "apply",
    "approver",
    "around",
    "command",
    "guard",
    "inject",
    "on",
    "on_result",
    "part",
    "post_execute",
    "pre_execute",
    "section",
    "service",
    "tool",
    "wire",
]

"""The decorators. Each registers what it is given, and returns it unchanged.

At the top level of a file, that is done at every apply. Inside `apply`, a part or a call, it is for that generation.
"""

import sys
from collections.abc import Callable, Iterable
from types import FrameType
from typing import TYPE_CHECKING, Any, TypeVar, overload

from ._agent import adapter_service, command_service
from ._body import Body, Function
from ._context import Context
from ._generation import Registration
from ._plugin import PLUGIN, Plugin
from ._registrations import Listener, ListenerOptions, Part, Section, Service, names
from ._running import CURRENT
from ._tool import Tool, ToolOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

F = TypeVar("F", bound=Function)


def _loading(what: str) -> Plugin:
    if PLUGIN.is_loaded:
        raise RuntimeError(f"{what} belongs at the top level of the file")
    return PLUGIN


def _refuse_while_importing() -> None:
    """Python runs a module once, so what it declared for one generation would be missing from the next."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_code.co_name == "<module>":
            name = frame.f_globals.get("__name__", "")
            if getattr(sys.modules.get(name), "__file__", None) == frame.f_code.co_filename:
                raise RuntimeError(
                    f"import {name} at the top of the plugin's file: it declares things, and Python runs it only once, "
                    "so the next apply would lack them"
                )
        frame = frame.f_back


def _declare(registration: Registration) -> None:
    if running := CURRENT.get():
        _refuse_while_importing()
        # A refusal must raise, or the author's code would go on as if its gate were in force.
        Context(running).register(registration)._take_now()
    else:
        _loading("outside apply and calls, a decorator").registrations.append(registration)


def _decorator(use: Callable[[Any], object], function: Function | None = None) -> Any:
    def decorate(function: Function) -> Function:
        if not callable(function):
            raise TypeError(f"this decorator takes a function, and options by name; it was given {function!r}")
        use(function)
        return function

    return decorate if function is None else decorate(function)


def _named(name: object, example: str) -> str:
    if not isinstance(name, str):
        raise TypeError(f"this decorator needs a name, as in {example}")
    return name


def inject(*services: str) -> None:
    """Names the services that the plugin needs. It is applied when they all exist, and disposed when one goes."""
    _loading("inject").inject.extend(name for given in services for name in names(given))


@overload
def apply(function: F, /) -> F: ...
@overload
def apply(*, provides: str | Iterable[str] = (), gates: bool = True) -> Callable[[F], F]: ...
def apply(function: Function | None = None, /, *, provides: str | Iterable[str] = (), gates: bool = True) -> Any:
    """Runs `function(context, config)` at every apply. The config's schema comes from its hint.

    `provides` names the services that it will register, for `plugd ps`. `gates=False` promises that it registers no
    gate, so that calls to other plugins never wait for this one.
    """

    def use(function: Function) -> None:
        plugin = _loading("@apply")
        if plugin.apply is not None:
            raise RuntimeError("a plugin has only one @apply")
        plugin.apply, plugin.apply_may_gate = Body(function, "config", handle_first=True), gates
        plugin.provides = names(provides)

    return _decorator(use, function)


@overload
def tool(function: F, /, **options: "Unpack[ToolOptions]") -> F: ...
@overload
def tool(**options: "Unpack[ToolOptions]") -> Callable[[F], F]: ...
def tool(function: Function | None = None, /, **options: "Unpack[ToolOptions]") -> Any:
    """Makes a function a tool. Its schemas come from its hints, and its descriptions from its docstring."""
    return _decorator(lambda function: _declare(Tool(function, **options)), function)


def service(name: str) -> Callable[[F], F]:
    """Offers the public methods of a class to other plugins. Each generation has an instance of its own."""
    _named(name, '@service("store")')
    decorate: Callable[[F], F] = _decorator(lambda provider: _declare(Service(name, provider)))
    return decorate


@overload
def command(function: F, /) -> F: ...
@overload
def command(*, name: str | None = None, hint: str | None = None, secret: bool = False) -> Callable[[F], F]: ...
def command(
    function: Function | None = None, /, *, name: str | None = None, hint: str | None = None, secret: bool = False
) -> Any:
    """Makes a function a slash command. It is given what follows the name, and returns a text for the person."""
    return _decorator(lambda function: _declare(command_service(function, name, hint, secret)), function)


def adapter(provider: str, *, models: str | Iterable[str] = (), context_window: int | None = None) -> Callable[[F], F]:
    """Makes a generator a model adapter. It is given a request, and yields texts, tool calls or any other chunks."""
    _named(provider, '@adapter("acme")')
    decorate: Callable[[F], F] = _decorator(
        lambda function: _declare(adapter_service(function, provider, names(models), context_window))
    )
    return decorate


@overload
def section(name: str, *, order: float = 0, complete: bool = False) -> Callable[[F], F]: ...
@overload
def section(name: str, text: str, *, order: float = 0, complete: bool = False) -> None: ...
def section(name: str, text: str | None = None, *, order: float = 0, complete: bool = False) -> Any:
    """Adds `text` to the prompt. Without it, decorates a function that writes the text at each assembly."""
    _named(name, '@section("notes")')

    def use(text: str | Function) -> None:
        _declare(Section(name, text, order=order, complete=complete))

    return _decorator(use) if text is None else use(text)


def part(name: str, *, inject: str | Iterable[str]) -> Callable[[F], F]:
    """Runs `function(context)` whenever these further services exist. What it registers goes when one of them does."""
    decorate: Callable[[F], F] = _decorator(lambda function: _declare(Part(name, inject, function)))
    return decorate


class _Listen:
    def __init__(self, event: str) -> None:
        self._event = event

    @overload
    def __call__(self, function: F, /, **options: "Unpack[ListenerOptions]") -> F: ...
    @overload
    def __call__(self, /, **options: "Unpack[ListenerOptions]") -> Callable[[F], F]: ...
    def __call__(self, function: Function | None = None, /, **options: "Unpack[ListenerOptions]") -> Any:
        return _decorator(lambda function: _declare(Listener(self._event, function, **options)), function)


def on(event: str, **options: "Unpack[ListenerOptions]") -> Callable[[F], F]:
    """Listens to any event. The function returns a value, or `None` to carry on."""
    return _Listen(_named(event, '@on("tools/change")'))(**options)


pre_execute = _Listen("tools/pre-execute")
"""Is given a `wire.ToolCall`, and returns a `wire.Decision`. Any decision, allow too, hides the later listeners."""
guard = _Listen("tools/guard")
"""Is given a `wire.ToolCall`, and returns a reason to deny. No other plugin can get a call past it."""
around = _Listen("tools/execute")
"""Is given a `wire.ToolCall`, and wraps the body, which `Call.next` runs."""
post_execute = _Listen("tools/post-execute")
"""Is given a `wire.Executed`, and returns a `wire.Review` that accepts, changes or blocks the result."""
on_result = _Listen("tools/result")
"""Is given a `wire.CallRecord` for every call, once it has ended."""
approver = _Listen("approval/request")
"""Is given a `wire.ApprovalRequest`, and returns a `wire.Approval` in a person's place."""

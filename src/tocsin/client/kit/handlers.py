"""Reads from a function how the kit must call it."""

import inspect
from typing import Any, get_args, get_origin

from tocsin.client.arguments import decode
from tocsin.client.kit.outcomes import Failure
from tocsin.client.kit.run import Handler, Run
from tocsin.client.kit.runner import Implementation


def implementation_of(behavior_id: str, handler: Handler, *, detached: bool) -> Implementation:
    if inspect.isgeneratorfunction(handler) or inspect.isasyncgenfunction(handler):
        raise ValueError(f"the handler of {behavior_id!r} yields, so it would never run")
    try:
        inspect.signature(handler, follow_wrapped=False).bind(None)
    except TypeError:
        raise ValueError(f"the handler of {behavior_id!r} must take one argument, a Run") from None
    is_async = inspect.iscoroutinefunction(handler)
    if kind := _arguments_type(behavior_id, handler):
        handler = _with_typed_arguments(handler, kind)
    return Implementation(handler, is_async, detached)


def _arguments_type(behavior_id: str, handler: Handler) -> Any:
    """The `T` of a first parameter that is a `Run[T]`."""
    parameters = inspect.signature(handler).parameters.values()
    hint: Any = next((parameter.annotation for parameter in parameters), None)
    if isinstance(hint, str):
        # `get_type_hints` would also evaluate the others, whose names may be for checkers only.
        function = inspect.unwrap(getattr(handler, "func", handler))
        try:
            hint = eval(hint, {"Run": Run} | getattr(function, "__globals__", {}))
        except (NameError, SyntaxError) as error:
            if "Run[" not in hint:
                return None
            raise ValueError(
                f"the handler of {behavior_id!r} takes a {hint}, but {error}: "
                "define or import it at the top of the module, before the handler"
            ) from None
    return get_args(hint)[0] if get_origin(hint) is Run else None


def _with_typed_arguments(handler: Handler, kind: Any) -> Handler:
    def call(run: Run[Any]) -> Any:
        try:
            run.arguments = decode(run.arguments, kind)
        except ValueError as error:
            raise Failure(str(error), permanent=True) from None
        return handler(run)

    return call

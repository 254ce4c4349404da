"""Two ways to change a class of agentmaker's."""

import functools
import inspect
from collections.abc import Callable
from typing import Any


def around(owner: object, name: str, wrapper: Callable[..., Any]) -> None:
    """Replaces a method or function with `wrapper`, which gets the original as its first argument."""
    method = getattr(owner, name)

    @functools.wraps(method)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(method, *args, **kwargs)

    if inspect.iscoroutinefunction(method):
        inspect.markcoroutinefunction(wrapped)
    setattr(owner, name, wrapped)


def on_read(owner: type, name: str, change: Callable[[Any], Any]) -> None:
    """Passes an attribute through `change` whenever it is read, also from instances that exist already."""

    def write(self: object, value: Any) -> None:
        vars(self)[name] = value

    setattr(owner, name, property(lambda self: change(vars(self).get(name)), write))

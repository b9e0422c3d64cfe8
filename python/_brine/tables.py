"""`__salt__`, `__states__` and `__utils__`: functions by their full names."""
from __future__ import annotations

import importlib
from collections.abc import Iterator
from typing import Any, Callable, MutableMapping

from _brine import channel, edits, scope, wire

Function = Callable[..., Any]

# Their second argument is a default.
LOOKUPS = (".get", ".fetch", ".option")


def through_brine(kind: str, name: str, is_built_in: bool = False) -> Function:
    def call(*args: object, **kwargs: object) -> Any:
        named = {key: value for key, value in kwargs.items() if not key.startswith("__pub_")}
        is_test = bool(scope.opts.get("test"))
        with scope.own_surroundings() as own:
            value, changed = channel.ask("call", kind, name, list(args), named, is_test, is_built_in, own)
        edits.apply(args, named, changed)
        # A default such as `object()` went as its text, and its owner tests for it with `is`.
        default = named.get("default", args[1] if len(args) > 1 and name.endswith(LOOKUPS) else None)
        return default if wire.stands_for(value, default) else value

    call.__name__ = name.partition(".")[2]
    return call


class Table(MutableMapping[str, Function]):
    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._added: dict[str, Function] = {}

    def __getitem__(self, name: str) -> Function:
        if name in self._added:
            return self._added[name]
        found = channel.ask("find", self._kind, str(name))
        if "file" in found:
            from _brine.loader import load

            # Called directly, so that objects and exceptions pass as they are.
            return load(self._kind, found["file"]).functions[name.partition(".")[2]]
        if "reason" not in found:
            return through_brine(self._kind, name)
        own = _salt_utility(name) if self._kind == "utils" else None
        if own is None:
            raise KeyError(found["reason"])
        return own

    def __setitem__(self, name: str, function: Function) -> None:
        self._added[name] = function

    def __delitem__(self, name: str) -> None:
        del self._added[name]

    def __iter__(self) -> Iterator[str]:
        return iter({**dict.fromkeys(channel.ask("names", self._kind)), **self._added})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True

    def __getattr__(self, module: str) -> Any:
        if module.startswith("_"):
            raise AttributeError(module)
        return _OneModule(self, module)


class _OneModule:
    """For `__salt__.cmd.run`."""

    def __init__(self, table: Table, module: str) -> None:
        self._table, self._module = table, module

    def __getattr__(self, name: str) -> Function:
        try:
            return self._table[f"{self._module}.{name}"]
        except KeyError as error:
            raise AttributeError(*error.args) from None


def _salt_utility(name: str) -> Function | None:
    module, _, function = name.partition(".")
    try:
        return getattr(importlib.import_module(f"salt.utils.{module}"), function, None)
    except ImportError:
        return None


functions, states, utils, runners = Table("modules"), Table("states"), Table("utils"), Table("runners")

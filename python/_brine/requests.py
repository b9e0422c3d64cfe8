"""What Brine can ask for."""
from __future__ import annotations

import inspect
import sys
from types import ModuleType
from typing import Any

from _brine import edits, loader, scope, tables

KINDS: dict[object, str] = {
    inspect.Parameter.VAR_POSITIONAL: "rest",
    inspect.Parameter.VAR_KEYWORD: "keywords",
    inspect.Parameter.KEYWORD_ONLY: "keywordOnly",
}
_initialised: set[str] = set()


def describe(kind: str, file: str) -> dict[str, Any]:
    try:
        loaded = loader.load(kind, file)
    except loader.Declined as reason:
        return {"declined": str(reason)}
    outputters = getattr(loaded.module, "__outputter__", {})
    return {
        "names": loaded.names,
        "functions": [
            {
                "name": name,
                "doc": inspect.getdoc(function) or "",
                "line": getattr(getattr(inspect.unwrap(function), "__code__", None), "co_firstlineno", 1),
                "outputter": outputters.get(name),
                "params": _describe_parameters(function),
            }
            for name, function in loaded.functions.items()
        ],
    }


def _describe_parameters(function: tables.Function) -> list[dict[str, Any]]:
    # A decorator may supply an argument itself, such as a connection.
    is_decorated = hasattr(function, "__wrapped__")
    return [
        {
            "name": each.name,
            "kind": KINDS.get(each.kind, "ordinary"),
            "isRequired": each.default is each.empty and not is_decorated,
            "isPositional": each.default is each.empty or each.kind is each.POSITIONAL_ONLY,
            "shown": each.default if isinstance(each.default, (str, int, float, list, tuple, dict)) else None,
        }
        for each in inspect.signature(function).parameters.values()
    ]


def call(kind: str, file: str, name: str, args: list[Any], kwargs: dict[str, Any]) -> list[Any]:
    """The result, and the arguments that were changed."""
    functions = loader.load(kind, file).functions
    if kind == "states":
        for each in loader.loaded.values():
            if each.kind == "states":
                vars(each.module)["__env__"] = scope.low.get("__env__", "base")
        if "mod_init" in functions and file not in _initialised and functions["mod_init"](scope.low):
            _initialised.add(file)
    changed = edits.watch(args, kwargs) if kind in ("modules", "pillar") else dict
    return [functions[name](*args, **kwargs), changed()]


class _FunctionsAndPackage(tables.Table):
    """In a script, `salt` is the table of functions, also after `import salt.utils.json`."""

    def __getattr__(self, name: str) -> Any:
        import salt

        return getattr(salt, name) if hasattr(salt, name) else super().__getattr__(name)


def script(file: str, text: str, given: dict[str, Any]) -> Any:
    """A `#!py` file, or a template whose engine is `py`."""
    module = sys.modules["salt.loaded.script"] = ModuleType("salt.loaded.script")
    names = vars(module)
    names.update(loader.variables("modules"), __file__=file, __env__=given["saltenv"], __sls__=given.get("sls", ""))
    functions = _FunctionsAndPackage("modules")
    names.update(salt=functions, grains=scope.grains, pillar=scope.pillar, opts=scope.opts)
    names.update(given)
    loader.make_utilities_importable()
    exec(compile(text, file, "exec", dont_inherit=True), names)
    if isinstance(names["salt"], ModuleType):
        names["salt"] = functions
    if not callable(names.get("run")):
        raise NameError("it has no function run()")
    return names["run"]()

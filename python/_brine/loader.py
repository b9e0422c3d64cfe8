"""Imports one file of a tree, with the variables and rules that Salt modules expect."""
from __future__ import annotations

import functools
import importlib
import importlib.util
import inspect
import os
import sys
from types import ModuleType
from typing import Any, NamedTuple

from _brine import scope, tables
from _brine.tables import Function


class Declined(Exception):
    """Its `__virtual__` says that the module is not for this host."""


class Loaded(NamedTuple):
    kind: str
    names: list[str]
    module: ModuleType
    functions: dict[str, Function]


class JobEvents:
    def fire_event(self, data: dict[str, Any], tag: str) -> None:
        tables.runners["event.send"](f"salt/run/{scope.job['jid']}/{tag}", data)


loaded: dict[tuple[str, str], Loaded] = {}


def variables(kind: str) -> dict[str, Any]:
    shared: dict[str, Any] = {
        "__opts__": scope.opts,
        "__grains__": scope.grains,
        "__pillar__": scope.pillar,
        "__context__": scope.context,
        "__utils__": tables.utils,
        "__salt__": tables.runners if kind == "runners" else tables.functions,
    }
    if kind == "states":
        shared.update(__states__=tables.states, __low__=scope.low, __lowstate__=scope.lowstate)
        shared["__env__"] = scope.low.get("__env__", "base")
    if kind in ("pillar", "runners"):
        shared["__runner__"] = tables.runners
    if kind == "runners":
        shared.update(__jid__=scope.job["jid"], __jid_event__=JobEvents())
    return shared


def make_utilities_importable() -> None:
    sys.path.extend(folder for folder in scope.folders["utils"] if folder not in sys.path and os.path.isdir(folder))


def load(kind: str, file: str) -> Loaded:
    if (kind, file) not in loaded:
        is_package = os.path.basename(file) == "__init__.py"
        folder, stem = os.path.split(os.path.dirname(file) if is_package else file[: -len(".py")])
        module = _import(kind, file, folder, stem)
        names = _names(module, stem)
        loaded[kind, file] = Loaded(kind, names, module, _public_functions(kind, module))
    return loaded[kind, file]


def _import(kind: str, file: str, folder: str, stem: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"salt.loaded.ext.{kind}.{stem}", file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    vars(module).update(variables(kind))
    # A state may have installed a library since the last import.
    importlib.invalidate_caches()
    make_utilities_importable()
    sys.path.append(folder)
    try:
        spec.loader.exec_module(module)
    finally:
        if folder in sys.path:
            sys.path.remove(folder)
    # Modules assign placeholders to these to quiet their linters. Only a grains module means its own `__salt__`.
    defaults, own_functions = vars(module)["__opts__"], vars(module)["__salt__"]
    vars(module).update(variables(kind))
    if kind == "grains":
        vars(module)["__salt__"] = own_functions
    if isinstance(defaults, dict):
        scope.opts.update({**defaults, **scope.opts})
    if inspect.isfunction(vars(module).get("__init__")):
        vars(module)["__init__"](scope.opts)
    return module


def _names(module: ModuleType, stem: str) -> list[str]:
    name = stem
    if hasattr(module, "__virtual__"):
        verdict = module.__virtual__()
        verdict, reason = (*verdict, None, None)[:2] if isinstance(verdict, tuple) else (verdict, None)
        if not verdict:
            raise Declined(reason or f"__virtual__ returned {verdict!r}")
        name = verdict if isinstance(verdict, str) else getattr(module, "__virtualname__", stem)
    return [name, *getattr(module, "__virtual_aliases__", ())]


def _public_functions(kind: str, module: ModuleType) -> dict[str, Function]:
    aliases = getattr(module, "__func_alias__", {})
    return {
        aliases.get(name, name): member
        for name in getattr(module, "__load__", None) or sorted(vars(module))
        for member in [getattr(module, name, None)]
        if not name.startswith("_") and callable(member) and _is_offered(kind, module, member)
    }


def _is_offered(kind: str, module: ModuleType, member: Function) -> bool:
    """What a module merely imports from a library is not one of its functions."""
    if getattr(member, "_is_unavailable", False) is True or inspect.isclass(member):
        return False
    if isinstance(member, functools.partial):
        return True
    original = inspect.unwrap(member) if hasattr(member, "__name__") else None
    if not inspect.isfunction(original):
        return False
    if original.__globals__ is vars(module):
        return True
    file = original.__code__.co_filename
    return kind != "grains" and any(file.startswith(each + os.sep) for own in scope.folders.values() for each in own)

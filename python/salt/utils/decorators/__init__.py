from __future__ import annotations

import functools
import importlib
import shlex
import subprocess
from typing import Any, Callable

from _brine.imports import submodules_of
from salt.utils.versions import version_cmp

Function = Callable[..., Any]
__getattr__ = submodules_of(__name__)


def depends(
    *dependencies: object,
    fallback_function: Function | None = None,
    version: str | None = None,
    retcode: int | None = None,
    nonzero_retcode: bool | None = None,
) -> Callable[[Function], Function]:
    """Leaves a function out unless each library imports. With a `retcode` they are commands."""

    def is_met(dependency: object) -> bool:
        if not isinstance(dependency, str):
            return bool(dependency)
        try:
            if retcode is not None or nonzero_retcode is not None:
                status = subprocess.run(shlex.split(dependency), capture_output=True).returncode
                return status == retcode if retcode is not None else bool(status) == nonzero_retcode
            library = importlib.import_module(dependency)
        except (ImportError, OSError):
            return False
        return version is None or version_cmp(getattr(library, "__version__", version), version) >= 0

    def decorate(function: Function) -> Function:
        if all(map(is_met, dependencies)):
            return function
        if fallback_function:
            return fallback_function
        setattr(function, "_is_unavailable", True)
        return function

    return decorate


def memoize(function: Function) -> Function:
    """Unlike `functools.cache`, it takes lists and dicts as arguments."""
    results: dict[str, object] = {}

    @functools.wraps(function)
    def remembering(*args: object, **kwargs: object) -> object:
        key = repr((args, sorted(kwargs.items())))
        if key not in results:
            results[key] = function(*args, **kwargs)
        return results[key]

    return remembering

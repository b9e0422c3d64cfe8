from __future__ import annotations

import functools
from typing import Any, Callable

import salt.utils.path
from salt.exceptions import CommandNotFoundError

Function = Callable[..., Any]


def which_bin(exes: list[str]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def checking(*args: object, **kwargs: object) -> object:
            if not salt.utils.path.which_bin(exes):
                raise CommandNotFoundError(f"{' or '.join(exes)} is not installed")
            return function(*args, **kwargs)

        return checking

    return decorate


def which(exe: str) -> Callable[[Function], Function]:
    return which_bin([exe])

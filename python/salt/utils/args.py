from __future__ import annotations

import shlex
from typing import Any

from salt.exceptions import SaltInvocationError


def clean_kwargs(**kwargs: Any) -> dict[str, Any]:
    return {name: value for name, value in kwargs.items() if not name.startswith("__")}


def invalid_kwargs(invalid_kwargs: dict[str, Any] | list[str], raise_exc: bool = True) -> str:
    message = "These arguments are not known: " + ", ".join(invalid_kwargs)
    if raise_exc:
        raise SaltInvocationError(message)
    return message


def shlex_split(s: Any, **kwargs: Any) -> Any:
    return shlex.split(s, **kwargs) if isinstance(s, str) else s


def split_input(val: object) -> list[Any]:
    return val if isinstance(val, list) else [part.strip() for part in str(val).split(",")]

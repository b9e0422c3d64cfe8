from __future__ import annotations

import json
from json import load, loads
from typing import IO, Any

__all__ = ["dump", "dumps", "load", "loads"]


def dumps(obj: object, **kwargs: Any) -> str:
    kwargs.setdefault("ensure_ascii", False)
    return json.dumps(obj, **kwargs)


def dump(obj: object, fp: IO[str], **kwargs: Any) -> None:
    fp.write(dumps(obj, **kwargs))

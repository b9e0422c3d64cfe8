"""Values as lines of JSON. What JSON would lose is an object with one key, which names the type."""
from __future__ import annotations

import base64
import json
from collections import OrderedDict, UserString
from collections.abc import Iterator, Mapping, MappingView, Sequence, Set
from typing import Any, Callable

LARGEST_EXACT = 2**53 - 1


def encode(value: object) -> object:
    if value is None or isinstance(value, (bool, str)):
        return value
    if isinstance(value, int):
        return value if abs(value) <= LARGEST_EXACT else {"int": str(int(value))}
    if isinstance(value, float):
        return {"float": json.dumps(value)}
    if isinstance(value, (bytes, bytearray)):
        return {"bytes": base64.b64encode(value).decode()}
    if isinstance(value, Mapping):
        pairs = [[encode(key), encode(item)] for key, item in value.items()]
        return {"ordered" if isinstance(value, OrderedDict) else "dict": pairs}
    if isinstance(value, tuple):
        return {"tuple": [encode(item) for item in value]}
    if isinstance(value, (Sequence, MappingView, Iterator)) and not isinstance(value, UserString):
        return [encode(item) for item in getattr(value, "__iter__")()]
    if isinstance(value, Set):
        return {"set": [encode(item) for item in value]}
    return str(value)


def stands_for(text: object, value: object) -> bool:
    """Whether this is the text that is sent in place of an object that is not plain data."""
    return isinstance(text, str) and not isinstance(value, (str, Iterator, dict, list)) and encode(value) == text


READERS: dict[str, Callable[[Any], object]] = {
    "int": int,
    "float": float,
    "bytes": base64.b64decode,
    "dict": dict,
    "ordered": OrderedDict,
    "tuple": tuple,
    "set": set,
}


def _read_tagged(tagged: dict[str, object]) -> object:
    ((tag, content),) = tagged.items()
    return READERS[tag](content)


def dump(message: object) -> bytes:
    return json.dumps(encode(message), separators=(",", ":")).encode() + b"\n"


def load(line: bytes) -> Any:
    return json.loads(line, object_hook=_read_tagged)

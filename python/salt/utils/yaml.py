"""Brine's own YAML, so that PyYAML need not be installed."""
from __future__ import annotations

from typing import IO, Any

from _brine import channel
from salt.exceptions import SaltException


class YAMLError(Exception):
    pass


def safe_load(stream: str | bytes | IO[Any]) -> Any:
    text = stream if isinstance(stream, (str, bytes)) else stream.read()
    try:
        return channel.ask("load-yaml", text.decode() if isinstance(text, bytes) else text)
    except SaltException as error:
        raise YAMLError(str(error)) from None


def safe_dump(data: object, stream: IO[str] | None = None, **options: object) -> str | None:
    text: str = channel.ask("dump-yaml", data, options)
    if stream is None:
        return text
    stream.write(text)
    return None


load, dump = safe_load, safe_dump

from __future__ import annotations

import json
from typing import IO, Any

from salt.serializers import DeserializationError, SerializationError

available = True


def deserialize(stream_or_string: str | bytes | IO[Any], **options: Any) -> Any:
    text = stream_or_string if isinstance(stream_or_string, (str, bytes)) else stream_or_string.read()
    try:
        return json.loads(text, **options)
    except ValueError as error:
        raise DeserializationError(error) from error


def serialize(obj: object, **options: Any) -> str:
    try:
        return json.dumps(obj, **options)
    except (TypeError, ValueError) as error:
        raise SerializationError(error) from error

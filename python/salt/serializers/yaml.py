from __future__ import annotations

from typing import IO, Any

from salt.serializers import DeserializationError
from salt.utils import yaml

available = True


def deserialize(stream_or_string: str | bytes | IO[Any], **options: object) -> Any:
    try:
        return yaml.safe_load(stream_or_string)
    except yaml.YAMLError as error:
        raise DeserializationError(error) from error


def serialize(obj: object, **options: Any) -> str:
    text = yaml.safe_dump(obj, **options) or ""
    return text[: -len("\n...\n")] if text.endswith("\n...\n") else text[:-1]

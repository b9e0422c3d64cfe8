from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from _brine import channel


def traverse_dict_and_list(data: Any, key: Any, default: Any = None, delimiter: str = ":") -> Any:
    parts = key.split(delimiter) if isinstance(key, str) else key if isinstance(key, (list, tuple)) else [key]
    for part in parts:
        index = int(part) if str(part).lstrip("-").isdigit() else None
        if isinstance(data, list):
            holder = next((item for item in data if isinstance(item, Mapping) and part in item), None)
            if holder is None and (index is None or not -len(data) <= index < len(data)):
                return default
            data = data[index or 0] if holder is None else holder[part]
        elif isinstance(data, Mapping) and (part in data or (index is not None and index in data)):
            data = data[part if part in data else index]
        else:
            return default
    return data


def traverse_dict(data: Any, key: str, default: Any = None, delimiter: str = ":") -> Any:
    for part in key.split(delimiter):
        if not isinstance(data, Mapping) or part not in data:
            return default
        data = data[part]
    return data


def compare_dicts(old: Mapping[Any, Any] | None = None, new: Mapping[Any, Any] | None = None) -> dict[Any, Any]:
    before, after = old or {}, new or {}
    return {
        key: {"old": before.get(key, ""), "new": after.get(key, "")}
        for key in {**before, **after}
        if key not in before or key not in after or before[key] != after[key]
    }


def is_true(value: object = None) -> bool:
    return bool(channel.ask("is-true", value))


def is_list(value: object) -> bool:
    return isinstance(value, list)


def is_dictlist(data: object) -> bool:
    return isinstance(data, list) and all(isinstance(item, dict) and len(item) == 1 for item in data)


def repack_dictlist(data: list[Any]) -> dict[Any, Any]:
    items = (item if isinstance(item, dict) else {item: None} for item in data)
    return {key: value for item in items for key, value in item.items()}


def decode(data: Any, encoding: str | None = None, errors: str = "strict", **kwargs: object) -> Any:
    if isinstance(data, Mapping):
        return {decode(key, encoding, errors): decode(value, encoding, errors) for key, value in data.items()}
    if isinstance(data, (list, tuple)):
        return [decode(item, encoding, errors) for item in data]
    return data.decode(encoding or "utf-8", errors) if isinstance(data, bytes) else data

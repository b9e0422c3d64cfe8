from __future__ import annotations

from typing import Any


def list_to_dict(config: list[dict[str, Any]]) -> dict[str, Any]:
    return {key: value for item in config for key, value in item.items()}


def remove_hidden_options(config: list[dict[str, Any]], whitelist: list[str]) -> list[dict[str, Any]]:
    return [item for item in config if not any(key.startswith("_") and key not in whitelist for key in item)]

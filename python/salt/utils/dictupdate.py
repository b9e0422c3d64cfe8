from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from _brine import tables


def update(dest: Any, upd: Mapping[Any, Any], recursive_update: bool = True, merge_lists: bool = False) -> Any:
    for key, new in upd.items():
        old = dest.get(key) if recursive_update else None
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            update(old, new, merge_lists=merge_lists)
        elif merge_lists and isinstance(old, list) and isinstance(new, list):
            dest[key] = old + [item for item in new if item not in old]
        else:
            dest[key] = new
    return dest


def merge(obj_a: Any, obj_b: Any, strategy: str = "smart", renderer: str = "yaml", merge_lists: bool = False) -> Any:
    return tables.through_brine("modules", "slsutil.merge", True)(obj_a, obj_b, strategy, renderer, merge_lists)


def set_dict_key_value(in_dict: dict[Any, Any], keys: str, value: object, delimiter: str = ":") -> dict[Any, Any]:
    *parents, last = keys.split(delimiter)
    holder = in_dict
    for key in parents:
        if not isinstance(holder.get(key), dict):
            holder[key] = {}
        holder = holder[key]
    holder[last] = value
    return in_dict

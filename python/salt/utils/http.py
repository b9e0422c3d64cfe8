from __future__ import annotations

from typing import Any

from _brine import tables


def query(url: str, method: str = "GET", opts: object = None, **kwargs: object) -> Any:
    return tables.through_brine("modules", "http.query", True)(url, method=method, **kwargs)

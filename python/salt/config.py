"""Settings as Brine reads them. Without a path, from where its commands would."""
from __future__ import annotations

import os
from typing import Any

from _brine import bridge, scope


def file_of(role: str, path: str | os.PathLike[str] | None = None, opts: dict[str, Any] | None = None) -> str | None:
    if opts and opts.get("conf_file"):
        return str(opts["conf_file"])
    if path:
        return os.path.abspath(path)
    return scope.opts["conf_file"] if scope.opts.get("__role") == role else None


def master_config(path: str | None = None, *args: object, **kwargs: object) -> dict[str, Any]:
    return dict(bridge.ask("config", "master", file_of("master", path)))


def minion_config(path: str | None = None, *args: object, **kwargs: object) -> dict[str, Any]:
    return dict(bridge.ask("config", "minion", file_of("minion", path)))


client_config = master_config

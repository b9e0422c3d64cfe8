from __future__ import annotations

from typing import Any

from _brine import tables


def get_returner_options(
    virtualname: str,
    ret: dict[str, Any] | None = None,
    attrs: dict[str, str] | None = None,
    defaults: dict[str, Any] | None = None,
    **kwargs: object,
) -> dict[str, Any]:
    """Each option from `--return_kwargs`, else from under `--return_config`, else from `NAME.KEY`."""
    job = ret or {}
    prefixes = [f"{job['ret_config']}.{virtualname}", virtualname] if job.get("ret_config") else [virtualname]
    options = dict(defaults or {})
    for option, key in (attrs or {}).items():
        paths = [path for prefix in prefixes for path in (f"{prefix}.{key}", f"{prefix.replace('.', ':')}:{key}")]
        found = (tables.functions["config.get"](path, None) for path in paths)
        value = next((each for each in found if each is not None), None)
        if value is not None:
            options[option] = value
    return {**options, **(job.get("ret_kwargs") or {})}

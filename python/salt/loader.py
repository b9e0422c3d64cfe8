from __future__ import annotations

from typing import Any, Callable

from _brine import channel, scope, tables
from salt.exceptions import SaltClientError

MATCHERS = "compound glob grain grain_pcre ipcidr list nodegroup pcre pillar pillar_exact pillar_pcre".split()


def minion_mods(opts: object, *args: object, **kwargs: object) -> tables.Table:
    return tables.functions


def utils(opts: object, *args: object, **kwargs: object) -> tables.Table:
    return tables.utils


def grains(opts: object, *args: object, **kwargs: object) -> dict[str, Any]:
    if not channel.current:
        raise SaltClientError("grains are known only in a module or an SLS that Brine has loaded")
    return dict(scope.grains)


def matchers(opts: dict[str, Any]) -> dict[str, Callable[..., bool]]:
    """They match the `id`, `grains` and `pillar` in `opts`, and else those of the minion at hand."""

    def matcher(kind: str, defaults: dict[str, Any]) -> Callable[..., bool]:
        def match(tgt: object, opts: dict[str, Any] | None = None, minion_id: str | None = None) -> bool:
            given = opts or defaults
            subject = minion_id or given.get("id"), given.get("grains") or None, given.get("pillar") or None
            return bool(channel.ask("match", kind, tgt, *subject))

        return match

    return {f"{kind}_match.match": matcher(kind, opts) for kind in MATCHERS}

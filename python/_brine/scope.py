"""What the loader's variables hold. Each is one object for good, and is changed in place."""
from __future__ import annotations

import os
from typing import Any

opts: dict[str, Any] = {}
grains: dict[str, Any] = {}
pillar: dict[str, Any] = {}
context: dict[Any, Any] = {}
low: dict[str, Any] = {}
lowstate: list[dict[str, Any]] = []
# Where each kind of extension is looked for.
folders: dict[str, list[str]] = {}
_environment: dict[str, str] = dict(os.environ)


def update(changed: dict[str, Any]) -> None:
    for name, target in (("opts", opts), ("grains", grains), ("pillar", pillar), ("low", low), ("folders", folders)):
        if name in changed:
            target.clear()
            target.update(changed[name])
    if "lowstate" in changed:
        lowstate[:] = changed["lowstate"]
    if "umask" in changed:
        os.umask(changed["umask"])
    if "environment" in changed:
        _update_environment(changed["environment"])


def _update_environment(wanted: dict[str, str]) -> None:
    """Leaves alone what modules have set themselves."""
    for name in _environment.keys() - wanted.keys():
        os.environ.pop(name, None)
    os.environ.update({name: value for name, value in wanted.items() if _environment.get(name) != value})
    _environment.clear()
    _environment.update(wanted)

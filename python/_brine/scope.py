"""What the loader's variables hold. Each is one object for good, and is changed in place."""
from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator
from typing import Any

opts: dict[str, Any] = {}
grains: dict[str, Any] = {}
pillar: dict[str, Any] = {}
context: dict[Any, Any] = {}
low: dict[str, Any] = {}
job: dict[str, Any] = {}
lowstate: list[dict[str, Any]] = []
# Where each kind of extension is looked for.
folders: dict[str, list[str]] = {}
# As Brine last gave them.
_environment: dict[str, str] = dict(os.environ)
_umask: int | None = None
_reading_umask = threading.Lock()


def update(changed: dict[str, Any]) -> None:
    global _umask
    for name, target in dict(opts=opts, grains=grains, pillar=pillar, low=low, job=job, folders=folders).items():
        if name in changed:
            target.clear()
            target.update(changed[name])
    opts.update(grains=grains, pillar=pillar)
    if "lowstate" in changed:
        lowstate[:] = changed["lowstate"]
    if "umask" in changed:
        _umask = changed["umask"]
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


@contextlib.contextmanager
def own_surroundings() -> Iterator[dict[str, Any]]:
    """What modules have changed, for a call of Brine's. It is set again afterwards, since a nested call resets it."""
    now, given = dict(os.environ), dict(_environment)
    variables = {name: now.get(name) for name in {*now, *_environment} if now.get(name) != _environment.get(name)}
    # Reading it means setting it. A thread that makes a file meanwhile errs on the private side.
    with _reading_umask:
        umask = os.umask(0o077)
        os.umask(umask)
    try:
        yield {"environment": variables, "umask": None if _umask in (None, umask) else umask}
    finally:
        os.umask(umask)
        for name, value in variables.items():
            # The call itself has set it.
            if _environment.get(name) != given.get(name):
                continue
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

"""Starts `brine-python --serve`, through which `salt.client` and `salt.config` use Brine's own code."""
from __future__ import annotations

import os
import subprocess
import threading
from typing import Any

from _brine import place
from _brine.channel import Channel
from salt.exceptions import SaltClientError

# One for each thread and process, so that waiting for one job holds up no other.
_own = threading.local()


def connection() -> Channel:
    if getattr(_own, "pid", None) != os.getpid() or _own.process.poll() is not None:
        try:
            process = subprocess.Popen(place.BRIDGE, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except OSError as error:
            raise SaltClientError(f"cannot start {' '.join(place.BRIDGE)}: {error}") from error
        assert process.stdout and process.stdin
        _own.pid, _own.process, _own.channel = os.getpid(), process, Channel(process.stdout, process.stdin)
    channel: Channel = _own.channel
    return channel


def ask(what: str, *args: object) -> Any:
    return connection().ask(what, *args)

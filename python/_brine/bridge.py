"""Starts `brine-python --serve`, through which `salt.client` and `salt.config` use Brine's own code."""
from __future__ import annotations

import os
import subprocess
import threading
import weakref
from typing import Any

from _brine import place
from _brine.channel import Channel
from salt.exceptions import EauthAuthenticationError, SaltClientError, SaltException, SaltInvocationError


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:
        with process:
            process.kill()


class Bridge:
    def __init__(self) -> None:
        try:
            self._process = subprocess.Popen(place.BRIDGE, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except OSError as error:
            raise SaltClientError(f"cannot start {' '.join(place.BRIDGE)}: {error}") from error
        assert self._process.stdout and self._process.stdin
        self._channel = Channel(self._process.stdout, self._process.stdin)
        self._stop = weakref.finalize(self, _stop, self._process, os.getpid())

    @property
    def is_usable(self) -> bool:
        return self._channel.is_ours and self._process.poll() is None

    def ask(self, what: str, *args: object) -> Any:
        try:
            return self._channel.ask(what, *args)
        except SaltInvocationError:
            raise
        except SaltException as error:
            is_refusal = error.failure_code.startswith(("login.", "permission."))
            failure = (EauthAuthenticationError if is_refusal else SaltClientError)(error)
            failure.failure_code = error.failure_code
            raise failure from None
        except BaseException:
            # After an alarm or Ctrl-C, the late answer would be taken for that of the next request.
            self._stop()
            raise


# One for each thread, so that waiting for one job holds up no other.
_own = threading.local()


def connection() -> Bridge:
    bridge: Bridge | None = getattr(_own, "bridge", None)
    if not bridge or not bridge.is_usable:
        bridge = _own.bridge = Bridge()
    return bridge


def ask(what: str, *args: object) -> Any:
    return connection().ask(what, *args)

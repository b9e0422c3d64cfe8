"""The connection to Brine. Either side may make a request while it waits for an answer, so calls nest."""
from __future__ import annotations

import os
import threading
from typing import IO, Any, Callable

from _brine import wire
from salt.exceptions import CommandExecutionError, SaltException, SaltInvocationError


class Channel:
    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self.on_call: Callable[..., bytes] | None = None
        self.on_scope: Callable[[dict[str, Any]], None] = lambda scope: None
        self._reader, self._writer = reader, writer
        self._asking, self._writing = threading.RLock(), threading.RLock()
        self._pid = os.getpid()

    @property
    def is_ours(self) -> bool:
        return os.getpid() == self._pid

    def write(self, line: bytes) -> None:
        with self._writing:
            self._writer.write(line)
            self._writer.flush()

    def ask(self, what: str, *args: object) -> Any:
        if not self.is_ours:
            raise SaltException("a forked process cannot call Brine")
        with self._asking:
            self.write(wire.dump(["ask", what, list(args)]))
            answer = self.listen()
        if answer is None:
            raise SaltException("Brine has closed the connection")
        code, value = answer
        if code is None:
            return value
        error = (SaltInvocationError if code == "argument.invalid" else CommandExecutionError)(value)
        error.failure_code = code
        raise error

    def listen(self) -> list[Any] | None:
        """Serves calls until an answer comes. None at the end of the connection."""
        for line in iter(self._reader.readline, b""):
            kind, scope, *content = wire.load(line)
            self.on_scope(scope)
            if kind == "answer":
                return list(content)
            if self.on_call:
                self.write(self.on_call(*content))
        return None


current: Channel | None = None


def ask(what: str, *args: object) -> Any:
    """In an operator's script no job is on the other end, and the bridge answers what needs none."""
    if current:
        return current.ask(what, *args)
    from _brine import bridge

    return bridge.ask(what, *args)

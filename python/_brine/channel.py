"""The connection to Brine. Either side may make a request while it waits for an answer, so calls nest."""
from __future__ import annotations

import errno
import itertools
import os
import threading
from collections.abc import Iterator
from typing import IO, Any, Callable

from _brine import wire
from salt.exceptions import CommandExecutionError, SaltException, SaltInvocationError

# Salt's file functions raise what the system does, and modules catch that.
SYSTEM_ERRORS: dict[str, tuple[type[OSError], int | None]] = {
    "file.not_found": (FileNotFoundError, errno.ENOENT),
    "permission.denied": (PermissionError, errno.EACCES),
    "file.conflict": (OSError, None),
}


def _error_for(code: str, message: str) -> SaltException:
    error: SaltException = (SaltInvocationError if code == "argument.invalid" else CommandExecutionError)(message)
    if code in SYSTEM_ERRORS:
        system_error, number = SYSTEM_ERRORS[code]
        members = {"errno": number, "__str__": lambda self: message}
        error = type(system_error.__name__, (CommandExecutionError, system_error), members)(message)
    error.failure_code = code
    return error


class Channel:
    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self.on_call: Callable[..., bytes] | None = None
        self.on_scope: Callable[[dict[str, Any]], None] = lambda scope: None
        self._reader, self._writer = reader, writer
        self._asking, self._writing = threading.RLock(), threading.RLock()
        self._pid = os.getpid()
        self._numbers = itertools.count()
        self._is_idle = False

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
            if self._is_idle:
                raise SaltException("the call that started this thread has returned, so it cannot call Brine")
            number = next(self._numbers)
            self.write(wire.dump(["ask", what, list(args), number]))
            try:
                code, value = self._await_answer(number)
            except BaseException:
                # Modules limit a call with `signal.alarm`, and then carry on.
                if self.on_call:
                    self.write(wire.dump(["withdraw", number]))
                raise
        if code is None:
            return value
        raise _error_for(code, value)

    def serve(self, on_call: Callable[..., bytes]) -> None:
        """Until the connection ends."""
        self.on_call = on_call
        for kind, content in self._messages():
            if kind != "call":
                continue
            self._is_idle = False
            reply = on_call(*content)
            # Only one thread may read, so a request of another is answered first.
            with self._asking:
                self._is_idle = True
                self.write(reply)

    def _await_answer(self, number: int) -> list[Any]:
        for kind, content in self._messages():
            if kind == "call" and self.on_call:
                self.write(self.on_call(*content))
            # The bridge's answers have no number.
            elif content[2:] in ([], [number]):
                return content[:2]
        raise SaltException("Brine has closed the connection")

    def _messages(self) -> Iterator[tuple[str, list[Any]]]:
        for line in iter(self._reader.readline, b""):
            kind, scope, *content = wire.load(line)
            self.on_scope(scope)
            yield kind, content


current: Channel | None = None


def ask(what: str, *args: object) -> Any:
    """In an operator's script no job is on the other end, and the bridge answers what needs none."""
    if current:
        return current.ask(what, *args)
    from _brine import bridge

    return bridge.ask(what, *args)

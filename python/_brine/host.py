"""The main loop. Messages have descriptor 3 to themselves, so a module may print what it likes."""
from __future__ import annotations

import faulthandler
import os
import select
import signal
import threading
import time
from typing import IO, Any

from _brine import channel, logs, requests, scope, wire
from salt.exceptions import SaltException

MESSAGES, STACKS = 3, 4


def _describe(error: BaseException) -> dict[str, Any]:
    frames = []
    entry = error.__traceback__
    while entry:
        frames.append([entry.tb_frame.f_code.co_filename, entry.tb_lineno])
        entry = entry.tb_next
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        frames.append([error.filename, error.lineno])
        text = error.msg
    if isinstance(error, SaltException):
        return {"code": error.failure_code, "message": text, "frames": frames[::-1]}
    return {"code": None, "message": f"{type(error).__name__}: {text}", "frames": frames[::-1]}


def _answer(what: str, args: list[Any], is_test: bool) -> bytes:
    # Set for every call: one module that changes it must not turn another's dry run into a real one.
    outer_test, scope.opts["test"] = scope.opts.get("test"), is_test
    outer_retcode = scope.context.pop("retcode", None)
    try:
        value = getattr(requests, what)(*args)
        return wire.dump(["done", value, scope.context.get("retcode")])
    except BaseException as error:
        return wire.dump(["raised", _describe(error)])
    finally:
        if not (channel.current and channel.current.is_ours):
            os._exit(0)
        scope.opts["test"] = outer_test
        scope.context.pop("retcode", None)
        if outer_retcode is not None:
            scope.context["retcode"] = outer_retcode


def _end_with_brine() -> None:
    """A module that is stuck, or a thread that it left, must not outlive the job."""
    watcher = select.poll()
    watcher.register(MESSAGES, select.POLLHUP)
    watcher.poll()
    time.sleep(1)
    os._exit(1)


def serve(reader: IO[bytes]) -> None:
    for descriptor in (MESSAGES, STACKS):
        os.set_inheritable(descriptor, False)
    faulthandler.enable(STACKS)
    faulthandler.register(signal.SIGUSR2, STACKS)
    threading.Thread(target=_end_with_brine, daemon=True).start()
    logs.set_up()
    channel.current = channel.Channel(reader, open(MESSAGES, "wb", closefd=False))
    channel.current.on_scope = scope.update
    channel.current.serve(_answer)

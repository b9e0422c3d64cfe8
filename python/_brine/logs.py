"""Sends what modules log to Brine's log, with the levels and arguments that Salt adds to `logging`."""
from __future__ import annotations

import logging
from typing import Any

from _brine import channel, wire

LEVELS = {50: "critical", 40: "error", 30: "warning", 20: "info", 15: "profile", 10: "debug", 5: "trace", 1: "garbage"}


class ToBrine(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            level = next((name for rank, name in LEVELS.items() if record.levelno >= rank), "garbage")
            if channel.current and channel.current.is_ours:
                channel.current.write(wire.dump(["log", level, self.format(record)]))
        except Exception:
            self.handleError(record)


def set_up() -> None:
    plain_log = logging.Logger._log
    said: set[str] = set()

    def log(logger: logging.Logger, rank: int, message: object, args: Any, *more: Any, **options: Any) -> None:
        stack_rank = options.pop("exc_info_on_loglevel", None)
        if options.pop("once", False):
            if str(message) in said:
                return
            said.add(str(message))
        # This function is not the caller that a module's own formatter should name.
        options["stacklevel"] = options.get("stacklevel", 1) + 1
        plain_log(logger, rank, message, args, *more, **options)
        if stack_rank is not None:
            stack_rank = getattr(logging, stack_rank.upper()) if isinstance(stack_rank, str) else stack_rank
            plain_log(logger, stack_rank, message, args, exc_info=True)

    def method_for(rank: int) -> object:
        return lambda logger, message, *args, **kwargs: logger.log(rank, message, *args, **kwargs)

    setattr(logging.Logger, "_log", log)
    for rank in (15, 5, 1):
        setattr(logging.Logger, LEVELS[rank], method_for(rank))
        setattr(logging, LEVELS[rank].upper(), rank)
    logging.root.addHandler(ToBrine())
    logging.root.setLevel(1)

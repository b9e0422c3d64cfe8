from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from _brine import bridge
from salt.config import file_of


class RunnerClient:
    def __init__(self, opts: dict[str, Any], context: object = None) -> None:
        self.opts = opts

    def cmd(
        self,
        fun: str,
        arg: Iterable[object] | None = None,
        pub_data: object = None,
        kwarg: dict[str, Any] | None = None,
        print_event: bool = True,
    ) -> Any:
        master = {"file": file_of("master", opts=self.opts)}
        return bridge.ask("runner", master, fun, list(arg or ()), kwarg or {})


class Runner(RunnerClient):
    """Scripts use it for `cmd`, in place of RunnerClient."""

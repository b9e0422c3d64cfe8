"""Salt's clients. The master decides who should answer and when a job is over; these only reshape its answers."""
from __future__ import annotations

import warnings
from collections.abc import Collection, Iterable
from typing import Any, Iterator

from _brine import bridge
from salt.config import file_of

Result = Iterator["dict[str, Any]"]

# Salt's options, and the fields of a Brine job that they fill. Brine's own keep their names.
FIELDS = {"expr_form": "target_type", "ret_config": "returner_config", "ret_kwargs": "returner_kwargs"}
FIELDS.update({name: name for name in "delimiter metadata batch batch_wait failhard subset".split()})
FIELDS.update({name: name for name in "ttl deadline stall_timeout max_failures".split()})
LOGIN = ("eauth", "username", "password", "token")
NOT_NEEDED = ("gather_job_timeout", "listen", "progress", "show_jid", "cli", "yield_pub_data")


class LocalClient:
    def __init__(self, c_path: str | None = None, mopts: dict[str, Any] | None = None, **kwargs: object) -> None:
        self._file = file_of("master", c_path, mopts)
        self._opts = mopts

    def __enter__(self) -> LocalClient:
        return self

    def __exit__(self, *details: object) -> None:
        self.destroy()

    def destroy(self) -> None:
        """The connection belongs to the thread, and ends with it."""

    @property
    def opts(self) -> dict[str, Any]:
        if self._opts is None:
            self._opts = dict(bridge.ask("config", "master", self._file))
        return self._opts

    def _submit(
        self,
        waits: bool,
        tgt: object,
        fun: object,
        arg: Iterable[object],
        timeout: float | None,
        tgt_type: str,
        ret: str,
        kwarg: dict[str, Any] | None,
        options: dict[str, Any],
    ) -> dict[str, Any]:
        if options.get("jid"):
            raise ValueError("a job's id is chosen by the master, so 'jid' is not supported")
        if isinstance(tgt, Collection) and not isinstance(tgt, str):
            tgt = list(tgt)
            if not tgt:
                return {"jid": None}
        # Scripts pass on the text of an option, and a job could never start within 0 seconds.
        ttl = float(timeout or 0) or None
        fields: dict[str, object] = dict(target=tgt, function=fun, target_type=tgt_type, kwargs=kwarg, ttl=ttl)
        args: Iterable[object] = [arg] if isinstance(arg, str) else arg or ()
        fields["args"] = list(args)
        fields["returners"] = ret.split(",") if ret else None
        for name, value in options.items():
            if name in FIELDS and value is not None:
                fields[FIELDS[name]] = value
            elif name not in (*FIELDS, *LOGIN, *NOT_NEEDED, "jid"):
                warnings.warn(f"LocalClient has no option '{name}', so it is ignored", stacklevel=3)
        master = {"file": self._file, **{name: options[name] for name in LOGIN if options.get(name)}}
        given = {name: value for name, value in fields.items() if value is not None}
        return {"master": master, **bridge.ask("submit", master, given, waits)}

    def _answers(self, job: dict[str, Any]) -> Iterator[tuple[str, bool, dict[str, Any]]]:
        if not job["jid"]:
            return
        connection = bridge.connection()
        handle = connection.ask("follow", job["master"], job["jid"])
        while answer := connection.ask("next", handle):
            yield answer.pop("minion"), answer.pop("did_return"), answer

    def cmd(
        self,
        tgt: object,
        fun: object,
        arg: Iterable[object] = (),
        timeout: float | None = None,
        tgt_type: str = "glob",
        ret: str = "",
        jid: str = "",
        full_return: bool = False,
        kwarg: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> dict[str, Any]:
        """False for a minion that did not return. `cmd_cli` tells why."""
        job = self._submit(True, tgt, fun, arg, timeout, tgt_type, ret, kwarg, {**kwargs, "jid": jid})
        return {
            minion: did_return and (answer if full_return else answer["ret"])
            for minion, did_return, answer in self._answers(job)
        }

    def cmd_iter(
        self,
        tgt: object,
        fun: object,
        arg: Iterable[object] = (),
        timeout: float | None = None,
        tgt_type: str = "glob",
        ret: str = "",
        kwarg: dict[str, Any] | None = None,
        expect_minions: bool = False,
        **kwargs: Any,
    ) -> Result:
        job = self._submit(True, tgt, fun, arg, timeout, tgt_type, ret, kwarg, kwargs)
        for minion, did_return, answer in self._answers(job):
            if did_return or expect_minions:
                yield {minion: answer if did_return else {"failed": True, **answer}}

    def cmd_cli(
        self,
        tgt: object,
        fun: object,
        arg: Iterable[object] = (),
        timeout: float | None = None,
        tgt_type: str = "glob",
        ret: str = "",
        verbose: bool = False,
        kwarg: dict[str, Any] | None = None,
        show_timeout: bool = False,
        expect_minions: bool = False,
        **kwargs: Any,
    ) -> Result:
        job = self._submit(True, tgt, fun, arg, timeout, tgt_type, ret, kwarg, kwargs)
        for minion, did_return, answer in self._answers(job):
            if did_return or verbose or show_timeout or expect_minions:
                yield {minion: answer if did_return else {**answer, "out": "no_return"}}

    def cmd_batch(
        self,
        tgt: object,
        fun: object,
        arg: Iterable[object] = (),
        tgt_type: str = "glob",
        ret: str = "",
        kwarg: dict[str, Any] | None = None,
        batch: int | str = "10%",
        timeout: float | None = None,
        **kwargs: Any,
    ) -> Result:
        job = self._submit(True, tgt, fun, arg, timeout, tgt_type, ret, kwarg, {**kwargs, "batch": batch})
        for minion, did_return, answer in self._answers(job):
            if did_return:
                yield {minion: answer["ret"]}

    def cmd_async(
        self,
        tgt: object,
        fun: object,
        arg: Iterable[object] = (),
        tgt_type: str = "glob",
        ret: str = "",
        jid: str = "",
        kwarg: dict[str, Any] | None = None,
        timeout: float | None = None,
        **kwargs: Any,
    ) -> str | int:
        """The job's id, or 0 if no minion matches."""
        job = self._submit(False, tgt, fun, arg, timeout, tgt_type, ret, kwarg, {**kwargs, "jid": jid})
        return str(job["jid"]) if job["jid"] else 0

    def get_cli_returns(self, jid: str, minions: object = None, *args: object, **kwargs: object) -> Result:
        """Waits until the job is over."""
        for minion, did_return, answer in self._answers({"jid": jid, "master": {"file": self._file}}):
            if did_return:
                yield {minion: answer}


def get_local_client(c_path: str | None = None, mopts: dict[str, Any] | None = None, **kwargs: object) -> LocalClient:
    return LocalClient(c_path, mopts)

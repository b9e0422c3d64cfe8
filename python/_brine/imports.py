"""Makes the parts of `salt` appear when they are first used."""
from __future__ import annotations

import importlib
import importlib.machinery
from types import ModuleType
from typing import Callable

# The files of Salt's whose name is not that of their functions.
RENAMED = {"cmdmod": "cmd", "aptpkg": "pkg", "yumpkg": "pkg", "useradd": "user", "groupadd": "group"}
RENAMED.update(systemd_service="service", linux_sysctl="sysctl", linux_shadow="shadow", localemod="locale")
QUIET_COMMANDS = {"cmd._run_quiet": "cmd.run", "cmd._run_all_quiet": "cmd.run_all", "cmd._retcode_quiet": "cmd.retcode"}


def submodules_of(package: str) -> Callable[[str], ModuleType]:
    """A package's `__getattr__`: under Salt, much is there without having been imported."""

    def find(name: str) -> ModuleType:
        try:
            return importlib.import_module(f"{package}.{name}")
        except ModuleNotFoundError:
            raise AttributeError(f"Brine does not provide {package}.{name}") from None

    return find


class BuiltIns:
    """Imports `salt.modules.NAME` and `salt.states.NAME` as Brine's built-in functions and states."""

    def find_spec(self, name: str, path: object, target: object = None) -> importlib.machinery.ModuleSpec | None:
        package, _, last = name.rpartition(".")
        if name not in ("salt.modules", "salt.states"):
            if package not in ("salt.modules", "salt.states") or not _built_in(package, last):
                return None
        spec = importlib.machinery.ModuleSpec(name, None, is_package=package == "salt")
        setattr(spec, "loader", self)
        return spec

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        from _brine.tables import through_brine

        package, _, last = module.__name__.rpartition(".")
        if package == "salt":
            vars(module)["__getattr__"] = submodules_of(module.__name__)
            return
        names = {name: name for name in _built_in(package, last)}
        names.update({quiet: name for quiet, name in QUIET_COMMANDS.items() if name in names})
        for offered, name in names.items():
            function = through_brine(package.partition(".")[2], name, is_built_in=True)
            setattr(module, offered.partition(".")[2], _quiet(function) if offered != name else function)


def _quiet(command: Callable[..., object]) -> Callable[..., object]:
    return lambda *args, **kwargs: command(*args, **{"ignore_retcode": True, **kwargs})


def _built_in(package: str, file: str) -> list[str]:
    from _brine import channel

    if not channel.current:
        return []
    return list(channel.ask("built-in", package.partition(".")[2], RENAMED.get(file, file)))

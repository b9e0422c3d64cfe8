from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from os import readlink
from os import walk as os_walk
from os.path import islink

__all__ = ["islink", "join", "os_walk", "readlink", "which", "which_bin"]

SYSTEM_FOLDERS = ["/sbin", "/bin", "/usr/sbin", "/usr/bin", "/usr/local/sbin", "/usr/local/bin"]


def which(exe: str | None = None) -> str | None:
    return shutil.which(exe, path=os.pathsep.join([*os.get_exec_path(), *SYSTEM_FOLDERS])) if exe else None


def which_bin(exes: Iterable[str]) -> str | None:
    return next(filter(None, map(which, exes)), None)


def join(first: str, *parts: str) -> str:
    """A later part that starts with a slash does not discard the earlier ones."""
    return os.path.normpath(os.path.join(first, *(part.lstrip(os.sep) for part in parts)))

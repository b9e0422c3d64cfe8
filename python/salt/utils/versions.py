from __future__ import annotations

import functools
import operator
import re

OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


@functools.total_ordering
class LooseVersion:
    """Compares runs of digits as numbers, and puts words before them."""

    def __init__(self, vstring: object) -> None:
        self.vstring = str(vstring)
        self.version = [int(part) if part.isdigit() else part for part in re.findall(r"[0-9]+|[^0-9.]+", self.vstring)]

    def _key(self) -> list[tuple[bool, int | str]]:
        return [(isinstance(part, int), part) for part in self.version]

    def __eq__(self, other: object) -> bool:
        return self._key() == LooseVersion(other)._key()

    def __lt__(self, other: object) -> bool:
        return self._key() < LooseVersion(other)._key()

    def __hash__(self) -> int:
        return hash(tuple(self.version))

    def __str__(self) -> str:
        return self.vstring


def version_cmp(pkg1: object, pkg2: object, ignore_epoch: bool = False) -> int:
    left, right = (LooseVersion(str(each).split(":", 1)[-1] if ignore_epoch else each) for each in (pkg1, pkg2))
    return -1 if left < right else int(left != right)


def compare(ver1: object = "", oper: str = "==", ver2: object = "", ignore_epoch: bool = False) -> bool:
    return bool(OPERATORS[oper](version_cmp(ver1, ver2, ignore_epoch), 0))

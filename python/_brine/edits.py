"""Arguments cross as copies. A function that changes a list or dict in place, as `defaults.merge` does, reports it."""
from __future__ import annotations

from typing import Any, Callable, Sequence

from _brine.wire import dump


def _by_place(args: Sequence[Any], kwargs: dict[str, Any]) -> dict[Any, Any]:
    return dict([*enumerate(args), *kwargs.items()])


def watch(args: Sequence[Any], kwargs: dict[str, Any]) -> Callable[[], dict[Any, Any]]:
    """The function that it gives lists the arguments that have changed since, by position or name."""
    given = _by_place(args, kwargs)
    before = {place: dump(value) for place, value in given.items() if isinstance(value, (dict, list))}
    return lambda: {place: given[place] for place, content in before.items() if dump(given[place]) != content}


def apply(args: Sequence[Any], kwargs: dict[str, Any], edits: dict[Any, Any]) -> None:
    """Items that are as before stay the objects that they were. The others are replaced, since they may be shared."""

    def kept(old: object, new: object) -> object:
        # To `==`, 1, 1.0 and True are the same. An OrderedDict comes back as a dict.
        return old if dump(old).replace(b'{"ordered":', b'{"dict":') == dump(new) else new

    given = _by_place(args, kwargs)
    for place, content in edits.items():
        target = given[place]
        if isinstance(target, list):
            target[:] = [*map(kept, target, content), *content[len(target):]]
        elif isinstance(target, dict):
            items = {key: kept(target[key], item) if key in target else item for key, item in content.items()}
            target.clear()
            target.update(items)

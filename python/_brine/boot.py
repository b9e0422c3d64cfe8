"""Given to `python3 -c`. The other sources arrive on descriptor 3 and are imported from memory."""
import sys

# Root must never import from the folder that a command happened to be typed in.
sys.path[:] = [folder for folder in sys.path if folder]

import importlib.machinery  # noqa: E402
import json  # noqa: E402
import types  # noqa: E402

reader = open(3, "rb", closefd=False)
sources = json.loads(reader.readline())


class Embedded:
    def find_spec(self, name: str, path: object, target: object = None) -> "importlib.machinery.ModuleSpec | None":
        stem = name.replace(".", "/")
        for file in (stem + "/__init__.py", stem + ".py"):
            if file in sources:
                is_package = file.endswith("/__init__.py")
                spec = importlib.machinery.ModuleSpec(name, None, origin=file, is_package=is_package)
                setattr(spec, "loader", self)
                return spec
        return None

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        file = getattr(module.__spec__, "origin")
        exec(compile(sources[file], "<brine>/" + file, "exec"), vars(module))


if sys.version_info < (3, 8):
    sys.exit("Python 3.8 or later is needed, and this is " + sys.version.split()[0])
sys.meta_path.insert(0, Embedded())

from _brine.host import serve  # noqa: E402

serve(reader)

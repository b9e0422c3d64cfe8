from _brine.imports import submodules_of

__getattr__ = submodules_of(__name__)

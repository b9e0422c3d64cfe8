from _brine.place import SALT_VERSION

__version__ = SALT_VERSION
__version_info__ = tuple(int(part) for part in SALT_VERSION.split("."))

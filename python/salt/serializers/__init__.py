from _brine.imports import submodules_of
from salt.exceptions import SaltException, SaltRenderError

__getattr__ = submodules_of(__name__)


class DeserializationError(SaltRenderError):
    pass


class SerializationError(SaltException):
    pass

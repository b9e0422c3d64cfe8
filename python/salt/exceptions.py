from __future__ import annotations


def get_error_message(error: BaseException) -> object:
    return error.args[0] if error.args else ""


class SaltException(Exception):
    # One of Brine's failure codes.
    failure_code = "function.failed"

    def __init__(self, message: object = "") -> None:
        super().__init__(str(message))
        self.message = self.strerror = str(message)


class CommandExecutionError(SaltException):
    def __init__(self, message: object = "", info: object = None) -> None:
        super().__init__(f"{message}\n{info}" if info else message)
        self.error = self.strerror_without_changes = str(message)
        self.info = info


class SaltInvocationError(SaltException, TypeError):
    failure_code = "argument.invalid"


class CommandNotFoundError(SaltException):
    failure_code = "cmd.not_started"


class SaltConfigurationError(SaltException):
    failure_code = "config.invalid"


class SaltRenderError(SaltException):
    failure_code = "render.failed"


class ArgumentValueError(CommandExecutionError):
    pass


class CheckError(CommandExecutionError):
    pass


class AuthenticationError(SaltException):
    pass


class AuthorizationError(SaltException):
    pass


class EauthAuthenticationError(SaltException):
    pass


class FileLockError(SaltException):
    pass


class MinionError(SaltException):
    pass


class NotImplemented(SaltException):
    pass


class SaltClientError(SaltException):
    pass


class SaltClientTimeout(SaltException):
    pass


class SaltCloudException(SaltException):
    pass


class SaltCloudConfigError(SaltCloudException):
    pass


class SaltMasterError(SaltException):
    pass


class SaltReqTimeoutError(SaltException):
    pass


class SaltRunnerError(SaltException):
    pass


class TimedProcTimeoutError(SaltException):
    pass


class TimeoutError(SaltException):
    pass

"""Errors whose messages are written for users. None may hold content."""

import traceback
from pathlib import Path


class CoatcheckError(Exception):
    """A failure that the user can act on. Its message is safe to print."""


class ConfigError(CoatcheckError):
    """A setting is unknown or wrong. The message names its key."""


class VaultError(CoatcheckError):
    """The vault cannot be opened or written."""


class StoreError(CoatcheckError):
    """The store cannot be opened, read or written."""


class RejectedError(StoreError):
    """The store will not take this value, however often it is offered."""


class NotFoundError(CoatcheckError):
    """No session, record or secret has the id that was given."""


class LaunchError(CoatcheckError):
    """An agent cannot be started behind the gateway."""


class RequestError(CoatcheckError):
    """A request that the gateway refuses to forward, with the HTTP status for it."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class NotSentError(RequestError):
    """The provider could not be reached, so it has nothing of the request."""


def describe(error: BaseException) -> str:
    """Name an error without its message, which may quote content, unless it is one of ours."""
    if isinstance(error, CoatcheckError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return type(error).__name__ + place

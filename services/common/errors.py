"""The one exception tree. A message is a sentence for the user: the cause and, where there is one, the fix."""


class BroadsheetError(Exception):
    status = 500


class InvalidError(BroadsheetError):
    status = 422

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class FormatError(InvalidError):
    """A file or a document is not in the format that it was given as."""


class UnreadableError(BroadsheetError):
    status = 400


class TooLargeError(BroadsheetError):
    status = 413


class UnauthorizedError(BroadsheetError):
    status = 401


class ForbiddenError(BroadsheetError):
    status = 403


class NotFoundError(BroadsheetError):
    status = 404


class ConflictError(BroadsheetError):
    status = 409


class StaleError(BroadsheetError):
    """A conditional write found that someone else had got there first."""

    status = 412


class TooManyError(BroadsheetError):
    status = 429

    def __init__(self, message: str, *, wait: int) -> None:
        super().__init__(message)
        self.wait = wait


class UnavailableError(BroadsheetError):
    """Something that we depend on is down, and trying again later may work."""

    status = 503

    def __init__(self, message: str, *, dependency: str | None = None) -> None:
        super().__init__(message)
        self.dependency = dependency


class RestoredError(UnavailableError):
    """A backup was restored under this process, which must start again."""

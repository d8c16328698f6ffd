"""The error for a failed fetch. Its message is written for the operator."""

from services.common.errors import InvalidError


class FetchError(InvalidError):
    """The site did not return the document."""

    def __init__(
        self, message: str, *, http_status: int | None = None, retry_after: float | None = None, final: bool = False
    ) -> None:
        super().__init__(message)
        self.http_status = http_status  # None if the site never answered.
        self.retry_after = retry_after
        # Whether asking again would end the same way.
        self.is_final = final or (http_status is not None and http_status < 500 and http_status not in (408, 429))

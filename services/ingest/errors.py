"""What can go wrong with a document or a site. Each message is written for the operator."""

from services.common.errors import InvalidError


class FetchError(InvalidError):
    """The site did not hand over the document."""

    def __init__(
        self, message: str, *, answer: int | None = None, retry_after: float | None = None, final: bool = False
    ) -> None:
        super().__init__(message)
        self.answer = answer  # The HTTP status, if it got that far.
        self.retry_after = retry_after
        # Whether asking again would end the same way.
        self.is_final = final or (answer is not None and answer < 500 and answer not in (408, 429))

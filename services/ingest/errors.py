"""What can go wrong with a document or a site. Each message is written for the operator."""

from services.common.errors import InvalidError


class IntakeError(InvalidError):
    pass


class FormatError(IntakeError):
    """The document is not what it was given as."""


class FetchError(IntakeError):
    """The site did not hand over the document."""

    def __init__(self, message: str, *, answer: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.answer = answer  # The HTTP status, if it got that far.
        self.retry_after = retry_after

    @property
    def is_final(self) -> bool:
        """Whether asking again would get the same answer."""
        return self.answer is not None and self.answer < 500 and self.answer not in (408, 429)

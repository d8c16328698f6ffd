"""What the account routes take and give."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from services.common.contracts.fields import PRINTABLE, ApiModel, Id, Time
from services.common.http.versions import Versioned
from services.profile.credentials.tokens import GuestToken

Role = Literal["reader", "editor", "admin"]


def _username(typed: str) -> str:
    name = " ".join(typed.split())
    if "/" in name or not name.isprintable() or not any(letter.isalnum() for letter in name):
        raise ValueError("should have a letter or a digit, and no slash or invisible character")
    return name


Username = Annotated[str, Field(min_length=1, max_length=100, pattern=PRINTABLE), AfterValidator(_username)]
NewPassword = Annotated[str, Field(min_length=8, max_length=1_000)]
PasswordAttempt = Annotated[str, Field(max_length=1_000)]


class Account(Versioned):
    editable_fields = ("reader", "role")

    username: str
    reader: str
    """The id under which its profile and events are kept."""
    role: Role
    created_at: Time


class Session(ApiModel):
    token: str
    expires_at: Time
    account: Account


class SignIn(ApiModel):
    username: Annotated[str, Field(max_length=1_000, pattern=PRINTABLE)]
    """Letter case does not matter."""
    password: PasswordAttempt
    guest_token: GuestToken = None
    """What this guest did becomes the account's."""


class SignUp(ApiModel):
    username: Username
    password: NewPassword
    invitation: Id | None = None
    """Its `code`. Needed unless sign-up is open."""
    guest_token: GuestToken = None


class PasswordChange(ApiModel):
    current_password: PasswordAttempt
    password: NewPassword


class AccountIn(ApiModel):
    password: NewPassword
    role: Role = "reader"
    reader: Id | None = None
    """Give an existing reader an account. By default it is a new reader."""


class AccountPatch(ApiModel):
    role: Role | None = None
    password: NewPassword | None = None


class AccountsStatus(ApiModel):
    has_admin: bool
    sign_up: Literal["closed", "open"]


class InvitationIn(ApiModel):
    role: Role = "reader"
    days: int = Field(7, ge=1, le=90)
    """How long it is good for."""


class Invitation(ApiModel):
    id: str
    role: Role
    expires_at: Time


class NewInvitation(Invitation):
    code: str
    """It makes one account. It is not stored, so it cannot be shown again."""
    url: str
    """The site's page that takes the code, at the address that you called."""

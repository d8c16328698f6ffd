"""`broadsheet backup` and `broadsheet restore`. They work on the databases, whether or not a server is running."""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from services.cli.lazy_client import connect
from services.common.errors import BroadsheetError, InvalidError

if TYPE_CHECKING:
    from services.common.settings import Settings

Data = Annotated[Path | None, typer.Option(help="A folder of SQLite data, in place of the server's or the settings'.")]

_STANDARD_STREAM = Path("-")


def backup(
    file: Annotated[Path, typer.Argument(help="Where to write it; - is standard output.")], data: Data = None
) -> None:
    """Save all data as it is at one instant, while serving.

    The signing key is left out: keep what `broadsheet key --signing` prints somewhere else.
    """
    from services.server.backup.save import save

    settings = _storage_settings(data)
    with _plain_errors(f"Cannot write {file}"), _atomic_output(file) as output:
        rows = save(settings, output)
    print(
        f"Saved {_described(rows)} from {_storage_name(settings)}.",
        file=sys.stderr if file == _STANDARD_STREAM else sys.stdout,
    )


def restore(
    file: Annotated[Path, typer.Argument(help="A backup; - is standard input.")],
    data: Data = None,
    replace: Annotated[bool, typer.Option("--replace", help="Discard whatever is there now.")] = False,
) -> None:
    """Load a backup into SQLite or PostgreSQL. A running server restarts on it, and Solr refills by itself."""
    from services.server import registry
    from services.server.backup.restore import restore

    settings = _storage_settings(data)
    # We look this up first, since a server that is restarting is not registered.
    running = registry.running_at(settings.url)
    # The files hold readers' data, so only this user may read them.
    os.umask(0o077)
    with (
        _plain_errors(f"Cannot restore {file}"),
        nullcontext(sys.stdin.buffer) if file == _STANDARD_STREAM else file.open("rb") as source,
    ):
        rows = restore(settings, source, replace=replace, place=_storage_name(settings))
    print(f"Restored {_described(rows)} into {_storage_name(settings)}.")
    print("Later revocations and erasures still hold if they were made on this data; repeat any made elsewhere.")
    print("Its keys and sessions work only where BROADSHEET_SIGNING_KEY is that of the server that was saved.")
    database_url = settings.database_url.get_secret_value() if settings.database_url else None
    if running and (Path(running.data), running.database_url) == (settings.data.resolve(), database_url):
        _wait_for_restart()


def _storage_settings(data: Path | None) -> "Settings":
    from services.common.settings import Settings, load
    from services.server import registry

    settings = load(Settings)
    if data:
        return Settings(data=data.expanduser(), database_url=None)
    # Without its database's address, a container would take its own scratch folder for the data.
    if (secrets := os.environ.get("BROADSHEET_SECRETS")) and not any(Path(secrets).glob("*")):
        raise InvalidError(f"There are no secrets in {secrets} yet: run `docker compose up -d --wait` first.")
    named_server = "url" in settings.model_fields_set
    named_storage = not settings.model_fields_set.isdisjoint({"data", "database_url"})
    if (running := registry.running_at(settings.url)) and (named_server or not named_storage):
        return Settings.model_validate(running._asdict())
    if named_server and not named_storage:
        raise InvalidError(
            f"You are running no Broadsheet at {settings.url}. Name its data folder with --data, or for Compose "
            "run this as `docker compose run --rm -T cli …`."
        )
    return Settings(data=settings.data.expanduser())


@contextmanager
def _atomic_output(file: Path) -> Iterator[IO[bytes]]:
    """A private file that appears only once it is whole, so that a failure leaves the last backup as it was."""
    from tempfile import NamedTemporaryFile

    if file == _STANDARD_STREAM:
        if sys.stdout.isatty():
            raise InvalidError("A backup is not text: redirect it to a file, and give `docker compose run` its -T.")
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if file.exists() and not file.is_file():
        raise InvalidError(f"{file} is not an ordinary file: name one, or - for standard output.")
    with NamedTemporaryFile(dir=file.parent, prefix=f".{file.name}.", delete=False) as draft:
        try:
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).replace(file)
        finally:
            Path(draft.name).unlink(missing_ok=True)


@contextmanager
def _plain_errors(failure: str) -> Iterator[None]:
    import psycopg
    from sqlalchemy.exc import SQLAlchemyError

    from services.common.jobs.runner import cause_of

    try:
        yield
    except OSError as error:
        raise InvalidError(f"{failure}: {error.strerror}.") from None
    except (SQLAlchemyError, psycopg.Error) as error:
        raise InvalidError(f"{failure}, as the database said: {cause_of(error)}") from None


def _wait_for_restart() -> None:
    client = connect()
    for _ in range(600):
        with suppress(BroadsheetError):
            client.call("GET", "/health/ready")
            print(f"The server at {client.url} has restarted on it.")
            return
        time.sleep(0.5)
    raise InvalidError(f"The server at {client.url} is not ready yet; its log says why.")


def _described(rows: Counter[str]) -> str:
    return f"{rows.total():,} rows of {len(rows)} tables"


def _storage_name(settings: "Settings") -> str:
    from sqlalchemy import make_url

    if not settings.database_url:
        return str(settings.data)
    url = make_url(settings.database_url.get_secret_value())
    return f"PostgreSQL at {url.host or 'localhost'}{f':{url.port}' if url.port else ''}/{url.database or ''}"

"""The `broadsheet` command. It parses arguments, calls the API or the server's code, and prints."""

import services.server  # noqa: F401  # It tunes the interpreter, which must happen before any library is loaded.

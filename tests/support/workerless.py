"""`broadsheet` without its worker, which is the only part that polls feeds or connects to sources."""

from contextlib import nullcontext

from services.cli.launcher import server
from services.cli.main import main

if __name__ == "__main__":
    assert server.Child
    server.Child = lambda *_, **__: nullcontext()
    main()

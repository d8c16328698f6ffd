"""`broadsheet` without its worker, which is the only part that polls feeds or connects to sources."""

from contextlib import nullcontext

from services.cli.main import main
from services.server import startup

if __name__ == "__main__":
    assert startup.SupervisedProcess
    startup.SupervisedProcess = lambda *_, **__: nullcontext()
    main()

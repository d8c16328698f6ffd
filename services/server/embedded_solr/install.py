"""Installs Solr and a JDK from conda-forge into the cache, once for all of this user's servers."""

import asyncio
from pathlib import Path

from filelock import FileLock

from services.common.errors import UnavailableError

SOLR_VERSION = "10.0.0"
_PACKAGES = [f"apache-solr={SOLR_VERSION}", "openjdk=21"]


def install_solr(cache: Path) -> Path:
    """Returns the folder that both are in."""
    prefix = cache / f"solr-{SOLR_VERSION}"
    complete = prefix / "complete"
    if not complete.exists():
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with FileLock(cache / "install.lock"):
                if not complete.exists():
                    asyncio.run(_install(prefix, cache / "downloads"))
                    complete.touch()
        except Exception as error:  # rattler's errors share no narrower base
            cause = str(error).strip().splitlines()[0]
            raise UnavailableError(
                f"Could not install Solr from conda-forge into {cache} ({cause}): check the network and the disk and "
                "start again, or set BROADSHEET_SOLR_URL to a Solr of your own."
            ) from error
    return prefix


async def _install(prefix: Path, downloads: Path) -> None:
    from rattler import Gateway, VirtualPackage, install, solve
    from rattler.install import InstallerReporter
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn

    class Reporter(InstallerReporter):
        def __init__(self) -> None:
            self.received: list[int] = []

        def on_download_start(self, cache_entry: int) -> int:
            self.received.append(0)
            return len(self.received) - 1

        def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
            self.received[download_idx] = progress
            bar.update(task, completed=sum(self.received))

    console = Console(stderr=True)
    console.print(f"Downloading Solr {SOLR_VERSION} and Java, which is needed only this once.", highlight=False)
    with Progress(TextColumn("Solr and Java"), BarColumn(), DownloadColumn(), console=console) as bar:
        task = bar.add_task("", total=None)
        gateway = Gateway(cache_dir=downloads / "index")
        packages = await solve(["conda-forge"], _PACKAGES, gateway=gateway, virtual_packages=VirtualPackage.detect())
        size = sum(package.size or 0 for package in packages)
        bar.update(task, total=size)
        reporter = Reporter()  # type: ignore[abstract]  # the other callbacks do nothing
        await install(packages, prefix, cache_dir=downloads / "packages", show_progress=False, reporter=reporter)
        bar.update(task, completed=size)

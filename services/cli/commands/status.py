"""`broadsheet status` and `broadsheet reindex`."""

from typing import Any

import typer

from services.cli.arguments import JsonReply
from services.cli.lazy_client import connect
from services.cli.output import print_json


def status(as_json: JsonReply = False) -> None:
    """Say what is wrong, if anything, and what to do. Exits with 1 when something is."""
    client = connect()
    reply = client.call("GET", "/v1/status")
    if as_json:
        print_json(reply, ensure_ascii=True)
    else:
        print(f"Broadsheet {reply['version']} at {client.url}: {'all is well' if reply['ok'] else 'needs attention'}.")
        for service in reply["services"]:
            print(f"  {service['service']:<11} {_summary(service)}")
            for problem in service["problems"]:
                print(f"    ! {problem['what']}\n      {problem['fix']}")
    raise typer.Exit(0 if reply["ok"] else 1)


def reindex() -> None:
    """Write Solr's cores again from SQL, while serving."""
    connect().call("POST", "/v1/reindex")
    print("Both of Solr's cores were written again from SQL.")


def _summary(service: dict[str, Any]) -> str:
    replicas = len(service["workers"])
    parts = ["ready" if service["ready"] else "NOT READY", *([f"{replicas} replicas"] if replicas > 1 else [])]
    parts += [f"{count:,} {kind}" for kind, count in service["counts"].items() if count]
    for topic, followers in service["lag"].items():
        parts += [f"{name} is {behind:,} behind on {topic}" for name, behind in followers.items() if behind]
    return ", ".join(parts)

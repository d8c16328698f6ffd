"""Every route against every kind of caller. The server has no worker, so nothing that it is given is fetched."""

import re
from functools import cache
from importlib import import_module

import httpx
import pytest

from services.common.auth.callers import Caller, Signer, reader_caller
from services.common.contracts.topics import REVOCATIONS, SERVICES, TOPICS
from services.common.settings import Settings
from tests.access.routes import ANYONE, BODIES, INVALID, ROUTES
from tests.support.callers import PASSWORD, server_key, session_for, token_for

# Only the refusals of these are tried.
WAIT_FOR_THE_WORKER = {"POST /v1/reindex"}


@pytest.fixture(scope="module")
def server(backend):
    with backend.server() as server:
        server.stop()
        yield server.start(worker=False)


@pytest.fixture(scope="module")
def operations(server):
    paths = server.read("/openapi.json")["paths"]
    return {f"{method.upper()} {path}": each for path, methods in paths.items() for method, each in methods.items()}


@pytest.fixture(scope="module")
def credentials(server):
    """A function for each caller. Some routes end tokens, so those are made anew for each call."""

    def post(path, body=None):
        return server.post(path, json=body).json()

    def session(role):
        session_for(server, role, role)
        return cache(lambda: post("/v1/sessions", {"username": role, "password": PASSWORD})["token"])

    revoked = post("/v1/keys", {"name": "leaked", "scopes": ["admin"]})
    server.delete(f"/v1/keys/{revoked['id']}").raise_for_status()
    signed_out = token_for(server, "ada")
    server.delete("/v1/sessions/current", headers={"Authorization": f"Bearer {signed_out}"}).raise_for_status()
    fixed = {
        "no key": None,
        "unknown key": "let me in",
        "forged key": Signer(Settings(signing_key="another server's")).sign(Caller("server", "x", ("admin",))),
        "revoked key": revoked["key"],
        "revoked token": signed_out,
        "expired token": Signer(Settings(signing_key=server.settings["signing_key"])).sign(
            reader_caller("zed", lifetime=-1)
        ),
        "admin key": server.key,
        "publishable key": post("/v1/keys", {"name": "pages", "kind": "publishable"})["key"],
    }
    fixed |= {name: server_key(server, name.split()[0]) for name in ANYONE if name.endswith(" scope")}
    return {name: lambda value=value: value for name, value in fixed.items()} | {
        "own token": lambda: token_for(server, "ada"),
        "another's token": lambda: token_for(server, "eve"),
        "guest token": cache(lambda: post("/v1/guests")["token"]),
        "feed token": lambda: post("/v1/readers/ada/feed-token")["token"],
        **{f"{role} session": session(role) for role in ("reader", "editor", "admin")},
    }


@pytest.fixture(scope="module")
def status_for(server, credentials):
    def send(caller, method, path, **options):
        credential = credentials[caller]()
        headers = {"Authorization": f"Bearer {credential}"} if credential else {}
        status = client.request(method, path, headers=headers, **options).status_code
        if (method, path) == ("DELETE", "/v1/sessions/current"):
            getattr(credentials[caller], "cache_clear", lambda: None)()
        return status

    assert set(credentials) == ANYONE
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client:
        yield send


def test_every_route_has_an_entry(operations):
    assert {*operations, "GET /metrics"} == set(ROUTES), "say in tests/access/routes.py who may call each route"


@pytest.mark.parametrize("route", ROUTES)
def test_a_route_lets_in_exactly_its_callers(route, operations, status_for):
    method, template = route.split()
    path = re.sub(r"{\w+}", "1", template.replace("{reader}", "ada"))
    takes_reader = any(
        (each["in"], each["name"]) == ("query", "reader") for each in operations.get(route, {}).get("parameters", [])
    )
    options = {"params": {"reader": "ada"} if takes_reader else {}, "json": BODIES.get(route)}
    callers = ANYONE - ROUTES[route] if route in WAIT_FOR_THE_WORKER else ANYONE
    statuses = {caller: status_for(caller, method, path, **options) for caller in sorted(callers)}
    outcomes = {
        caller: status if status in (401, 403, 429) or status >= 500 else "in" for caller, status in statuses.items()
    }
    assert outcomes == {
        caller: "in" if caller in ROUTES[route] else 401 if caller in INVALID else 403 for caller in callers
    }


def test_the_routes_between_services_take_the_admin_key_and_nothing_else(status_for):
    routers = [router for name in SERVICES for router in import_module(f"services.{name}.app").ROUTERS]
    hidden = [route for router in routers for route in router.routes if not route.include_in_schema]
    calls = [(min(route.methods), route.path) for route in hidden]
    calls += [("GET", topic.path) for topic in (*TOPICS, REVOCATIONS)]
    calls += [("POST", f"{topic.path}/lookup") for topic in TOPICS]
    assert len(hidden) > 5
    for method, path in calls:
        refused = {caller for caller in ANYONE - {"admin key"} if status_for(caller, method, path) in (401, 403)}
        assert (path, refused) == (path, ANYONE - {"admin key"})

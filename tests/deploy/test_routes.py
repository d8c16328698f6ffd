import re
from importlib import import_module

from services.common.contracts.topics import SERVICES
from tests.support.compose import ROOT


def test_nginx_sends_each_public_prefix_to_its_owner_and_nothing_else():
    routed = dict(re.findall(r"^([\w.-]+) +(\w+);$", (ROOT / "deploy/nginx/routes.conf").read_text(), re.MULTILINE))
    del routed["default"]
    paths = {
        route.path: service
        for service in SERVICES
        for router in import_module(f"services.{service}.app").ROUTERS
        for route in router.routes
    }
    public = {(path.split("/")[2], service) for path, service in paths.items() if path.startswith("/v1/")}
    assert set(routed.items()) == public, "update deploy/nginx/routes.conf"
    assert [path for path in paths if not path.startswith(("/v1/", "/internal/"))] == []

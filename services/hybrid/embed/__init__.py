"""Serves the `<broadsheet-list>` web component."""

from importlib.resources import files
from typing import Annotated

from fastapi import Query, Response

from services.common.auth.access import api_router, public

router = api_router("recommendations")

_SOURCE = files(__name__).joinpath("broadsheet-list.js").read_bytes()
VersionParam = Annotated[str | None, Query(description="Ignored. Content management systems add it to scripts.")]


class Script(Response):
    media_type = "text/javascript"


@router.get("/v1/embed/broadsheet-list.js", response_class=Script)
@public
async def get_web_component(v: VersionParam = None, ver: VersionParam = None) -> Script:
    """The script that defines `<broadsheet-list>`, which draws a placement and reports its views and clicks."""
    return Script(_SOURCE, headers={"Cache-Control": "public, max-age=3600", "X-Content-Type-Options": "nosniff"})

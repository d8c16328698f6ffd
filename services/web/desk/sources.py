"""Where social posts come from."""

from fastapi import APIRouter, Response

from services.common.text.urls import path_segment
from services.web.visit import Editor

router = APIRouter(prefix="/desk/sources")


@router.get("")
async def sources(visit: Editor) -> Response:
    return visit.page("desk/sources.html", sources=await visit.api.items("/v1/sources"))


@router.post("")
async def add_source(visit: Editor) -> Response:
    lists = {"rules": visit.lines("rules"), "languages": visit.text("languages").lower().replace(",", " ").split()}
    source = visit.filled("kind", "id", "url", "token", "tag", "query", "daily_budget")
    added = await visit.api.post("/v1/sources", source | {name: values for name, values in lists.items() if values})
    return visit.back(f"The source {added['id']} is starting.")


@router.post("/{source}")
async def pause_or_resume(visit: Editor, source: str) -> Response:
    await visit.api.call("PATCH", f"/v1/sources/{path_segment(source)}", visit.filled("paused"))
    return visit.back()


@router.post("/{source}/remove")
async def remove_source(visit: Editor, source: str) -> Response:
    await visit.api.call("DELETE", f"/v1/sources/{path_segment(source)}")
    return visit.back("The source is removed. The posts that it brought still count.")

"""Adding, pausing and removing the sources of social posts."""

from fastapi import APIRouter, Response

from services.common.text.urls import path_segment
from services.web.page_context import EditorContext

router = APIRouter(prefix="/desk/sources")


@router.get("")
async def sources(context: EditorContext) -> Response:
    return context.render("desk/sources.html", sources=await context.api.items("/v1/sources"))


@router.post("")
async def add_source(context: EditorContext) -> Response:
    lists = {
        "rules": context.field_lines("rules"),
        "languages": context.field("languages").lower().replace(",", " ").split(),
    }
    source = context.filled_fields("kind", "id", "url", "token", "tag", "query", "daily_budget")
    added = await context.api.post("/v1/sources", source | {name: values for name, values in lists.items() if values})
    return context.redirect_back(f"The source {added['id']} is starting.")


@router.post("/{source}")
async def pause_or_resume(context: EditorContext, source: str) -> Response:
    await context.api_if_unchanged.call("PATCH", f"/v1/sources/{path_segment(source)}", context.filled_fields("paused"))
    return context.redirect_back()


@router.post("/{source}/remove")
async def remove_source(context: EditorContext, source: str) -> Response:
    await context.api_if_unchanged.call("DELETE", f"/v1/sources/{path_segment(source)}")
    return context.redirect_back("The source is removed. The posts that it brought still count.")

"""Reviewing and correcting what the classifier decided."""

import asyncio

from fastapi import APIRouter, Response

from services.common.text.urls import path_segment
from services.web.page_context import EditorContext

router = APIRouter(prefix="/desk/categories")


@router.get("")
async def categories(
    context: EditorContext, category: str = "", origin: str = "", cursor: str | None = None
) -> Response:
    articles, model = await asyncio.gather(
        context.api.get("/v1/categories/articles", category=category, origin=origin, limit=25, cursor=cursor),
        context.api.get("/v1/categories/model"),
    )
    return context.render("desk/categories.html", articles=articles, model=model, category=category, origin=origin)


@router.post("/correct")
async def correct(context: EditorContext) -> Response:
    category = context.field("category")
    path = f"/v1/categories/corrections/{path_segment(context.field('article'))}"
    article = await context.api_if_unchanged.call("PUT", path, {"categories": {category: 1}}, wait=True)
    return context.redirect_back(f"“{article['title']}” is now in {category}.")


@router.post("/undo")
async def undo_correction(context: EditorContext) -> Response:
    await context.api_if_unchanged.call(
        "DELETE", f"/v1/categories/corrections/{path_segment(context.field('article'))}", wait=True
    )
    return context.redirect_back("The correction is withdrawn.")


@router.post("/retrain")
async def retrain(context: EditorContext) -> Response:
    await context.api.post("/v1/categories/model")
    return context.redirect_back("The model is retraining in the background.")

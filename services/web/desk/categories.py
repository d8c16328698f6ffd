"""Reviewing and correcting what the classifier decided."""

import asyncio

from fastapi import APIRouter, Response

from services.common.text.urls import path_segment
from services.web.visit import Editor

router = APIRouter(prefix="/desk/categories")


@router.get("")
async def categories(visit: Editor, category: str = "", origin: str = "", cursor: str | None = None) -> Response:
    articles, model = await asyncio.gather(
        visit.api.get("/v1/categories/articles", category=category, origin=origin, limit=25, cursor=cursor),
        visit.api.get("/v1/categories/model"),
    )
    return visit.page("desk/categories.html", articles=articles, model=model, category=category, origin=origin)


@router.post("/correct")
async def correct(visit: Editor) -> Response:
    category = visit.text("category")
    path = f"/v1/categories/corrections/{path_segment(visit.text('article'))}"
    article = await visit.api.call("PUT", path, {"categories": {category: 1}}, wait=True)
    return visit.back(f"“{article['title']}” is now in {category}.")


@router.post("/undo")
async def undo_correction(visit: Editor) -> Response:
    await visit.api.call("DELETE", f"/v1/categories/corrections/{path_segment(visit.text('article'))}", wait=True)
    return visit.back("The correction is withdrawn.")


@router.post("/retrain")
async def retrain(visit: Editor) -> Response:
    await visit.api.post("/v1/categories/model")
    return visit.back("The model is retraining in the background.")

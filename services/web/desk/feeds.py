"""Subscriptions and their health."""

import orjson
from fastapi import APIRouter, Response
from pydantic import NonNegativeInt
from starlette.datastructures import UploadFile

from services.common.errors import InvalidError
from services.common.text.urls import path_segment
from services.web.api_client import Json
from services.web.page_context import EditorContext, download
from services.web.templating import pluralised

router = APIRouter(prefix="/desk")

_STATUSES_WORST_FIRST = ("failing", "gone", "new", "ok")
_PAGE_SIZE = 50


@router.get("/start")
async def first_list(context: EditorContext) -> Response:
    return context.render("desk/start.html", starter=await context.api.items("/v1/feeds/starter"))


@router.get("/feeds")
async def feeds(context: EditorContext, q: str = "", cursor: NonNegativeInt = 0) -> Response:
    every, words, end = await context.api.items("/v1/feeds"), q.strip().casefold(), cursor + _PAGE_SIZE
    found = [
        feed for feed in every if any(words in (feed[each] or "").casefold() for each in ("title", "url", "folder"))
    ]
    found.sort(key=lambda feed: _STATUSES_WORST_FIRST.index(feed["status"]))
    page = {"items": found[cursor:end], "next_cursor": end if end < len(found) else None}
    return context.render("desk/feeds.html", feeds=page, found=len(found), subscribed=len(every), q=q)


@router.post("/feeds")
async def add_feed(context: EditorContext) -> Response:
    feed = await context.api.post("/v1/feeds", context.filled_fields("url", "folder", "section"), wait=True)
    return context.redirect("/desk/feeds", _outcome(feed))


@router.post("/feeds/starter")
async def add_starter_feeds(context: EditorContext) -> Response:
    return context.redirect("/desk/feeds", _subscribed(await context.api.post("/v1/feeds/starter")))


@router.post("/feeds/opml")
async def import_opml(context: EditorContext) -> Response:
    upload = context.form.get("opml")
    if not isinstance(upload, UploadFile) or not upload.filename:
        raise InvalidError("Choose an OPML file first.")
    if not upload.size:
        raise InvalidError("That file is empty; export the list again.")
    reply = await context.api.send("POST", "/v1/feeds/opml", await upload.read(), "text/x-opml")
    return context.redirect("/desk/feeds", _subscribed(orjson.loads(reply)))


@router.get("/feeds/opml")
async def export_opml(context: EditorContext) -> Response:
    return download(await context.api.send("GET", "/v1/feeds/opml"), "feeds.opml", "text/x-opml")


@router.get("/feeds/{feed}")
async def feed_page(context: EditorContext, feed: str) -> Response:
    return context.render("desk/feed.html", feed=await context.api.get(f"/v1/feeds/{path_segment(feed)}"))


@router.post("/feeds/{feed}")
async def change_feed(context: EditorContext, feed: str) -> Response:
    names = {name: context.field(name).strip() or None for name in ("title", "folder", "section")}
    await context.api_if_unchanged.call(
        "PATCH", f"/v1/feeds/{path_segment(feed)}", names | {"full_text": bool(context.field("full_text"))}
    )
    return context.redirect("/desk/feeds", "The feed is changed.")


@router.post("/feeds/{feed}/poll")
async def poll_feed(context: EditorContext, feed: str) -> Response:
    return context.redirect_back(_outcome(await context.api.post(f"/v1/feeds/{path_segment(feed)}/poll", wait=True)))


@router.post("/feeds/{feed}/remove")
async def remove_feed(context: EditorContext, feed: str) -> Response:
    await context.api_if_unchanged.call("DELETE", f"/v1/feeds/{path_segment(feed)}")
    return context.redirect("/desk/feeds", "The feed is removed. The articles that it brought stay.")


def _outcome(feed: Json) -> str:
    name = feed["title"] or feed["url"]
    if feed["status"] == "ok":
        return f"{name} has brought {pluralised(feed['articles'], 'article')}."
    return f"{name} is on the list, but could not be read. {feed['last_error'] or ''}"


def _subscribed(result: Json) -> str:
    added = f"Added {pluralised(result['added'], 'feed')}; articles arrive over the next minutes."
    said = [added if result["added"] else "No feed was added."]
    if result["known"]:
        said.append(f"{pluralised(result['known'], 'was', 'were')} there already.")
    if problems := result["problems"]:
        said += [f"{pluralised(len(problems), 'was', 'were')} left out:", *problems]
    return " ".join(said)

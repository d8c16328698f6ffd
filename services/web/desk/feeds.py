"""Subscriptions and their health."""

import orjson
from fastapi import APIRouter, Response
from pydantic import NonNegativeInt
from starlette.datastructures import UploadFile

from services.common.errors import InvalidError
from services.common.text.urls import path_segment
from services.web.api import Json
from services.web.templating import counted
from services.web.visit import Editor, download

router = APIRouter(prefix="/desk")

_WORST_FIRST = ("failing", "gone", "new", "ok")
_PAGE = 50


@router.get("/start")
async def first_list(visit: Editor) -> Response:
    return visit.page("desk/start.html", starter=await visit.api.items("/v1/feeds/starter"))


@router.get("/feeds")
async def feeds(visit: Editor, q: str = "", cursor: NonNegativeInt = 0) -> Response:
    every, words, end = await visit.api.items("/v1/feeds"), q.strip().casefold(), cursor + _PAGE
    found = [
        feed for feed in every if any(words in (feed[each] or "").casefold() for each in ("title", "url", "folder"))
    ]
    found.sort(key=lambda feed: _WORST_FIRST.index(feed["status"]))
    page = {"items": found[cursor:end], "next_cursor": end if end < len(found) else None}
    return visit.page("desk/feeds.html", feeds=page, found=len(found), subscribed=len(every), q=q)


@router.post("/feeds")
async def add_feed(visit: Editor) -> Response:
    feed = await visit.api.post("/v1/feeds", visit.filled("url", "folder", "section"), wait=True)
    return visit.go("/desk/feeds", _outcome(feed))


@router.post("/feeds/starter")
async def add_starter_feeds(visit: Editor) -> Response:
    return visit.go("/desk/feeds", _subscribed(await visit.api.post("/v1/feeds/starter")))


@router.post("/feeds/opml")
async def import_opml(visit: Editor) -> Response:
    upload = visit.form.get("opml")
    if not isinstance(upload, UploadFile) or not upload.filename:
        raise InvalidError("Choose an OPML file first.")
    if not upload.size:
        raise InvalidError("That file is empty; export the list again.")
    reply = await visit.api.send("POST", "/v1/feeds/opml", await upload.read(), "text/x-opml")
    return visit.go("/desk/feeds", _subscribed(orjson.loads(reply)))


@router.get("/feeds/opml")
async def export_opml(visit: Editor) -> Response:
    return download(await visit.api.send("GET", "/v1/feeds/opml"), "feeds.opml", "text/x-opml")


@router.get("/feeds/{feed}")
async def feed_page(visit: Editor, feed: str) -> Response:
    return visit.page("desk/feed.html", feed=await visit.api.get(f"/v1/feeds/{path_segment(feed)}"))


@router.post("/feeds/{feed}")
async def change_feed(visit: Editor, feed: str) -> Response:
    names = {name: visit.text(name).strip() or None for name in ("title", "folder", "section")}
    await visit.api.call(
        "PATCH", f"/v1/feeds/{path_segment(feed)}", names | {"full_text": bool(visit.text("full_text"))}
    )
    return visit.go("/desk/feeds", "The feed is changed.")


@router.post("/feeds/{feed}/poll")
async def poll_feed(visit: Editor, feed: str) -> Response:
    return visit.back(_outcome(await visit.api.post(f"/v1/feeds/{path_segment(feed)}/poll", wait=True)))


@router.post("/feeds/{feed}/remove")
async def remove_feed(visit: Editor, feed: str) -> Response:
    await visit.api.call("DELETE", f"/v1/feeds/{path_segment(feed)}")
    return visit.go("/desk/feeds", "The feed is removed. The articles that it brought stay.")


def _outcome(feed: Json) -> str:
    name = feed["title"] or feed["url"]
    if feed["status"] == "ok":
        return f"{name} has brought {counted(feed['articles'], 'article')}."
    return f"{name} is on the list, but could not be read. {feed['last_error'] or ''}"


def _subscribed(result: Json) -> str:
    added = f"Added {counted(result['added'], 'feed')}; articles arrive over the next minutes."
    said = [added if result["added"] else "No feed was added."]
    if result["known"]:
        said.append(f"{counted(result['known'], 'was', 'were')} there already.")
    if problems := result["problems"]:
        said += [f"{counted(len(problems), 'was', 'were')} left out:", *problems]
    return " ".join(said)

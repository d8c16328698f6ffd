from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from services.common.settings import Settings, load
from services.web.desk import categories, feeds, keys, people, placements, preview, rules, sources, studies, trending
from services.web.errors import reply_with_pages
from services.web.pages import (
    account,
    article,
    browse_feeds,
    feedback,
    history,
    interests,
    ranked_lists,
    search,
    sign_in,
    study,
)
from services.web.settings import WebSettings
from services.web.state import SampleReader, SiteState
from services.web.templating import STATIC

PAGES = (ranked_lists, article, search, browse_feeds, history, feedback, interests, study, sign_in, account)
DESK = (trending, preview, feeds, sources, categories, rules, placements, studies, people, keys)
TYPEFACES: list[str | tuple[str, str]] = [("fontpkg_newsreader", "files"), ("fontpkg_libre_franklin", "files")]
MAX_UPLOAD_BYTES = 8 * 2**20

HEADERS = {
    # Publishers' pictures are all that may come from elsewhere.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; connect-src 'self'; "
        "img-src 'self' https: http:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(settings: Settings, *, api_url: str, samples: Sequence[SampleReader] = ()) -> FastAPI:
    site = SiteState(load(WebSettings).site_name, settings, api_url.rstrip("/"), samples)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with site.connections:
            yield

    app = FastAPI(
        title="web",
        routes=[route for module in (*PAGES, *DESK) for route in module.router.routes],
        lifespan=lifespan,
        openapi_url=None,
        max_body_size=MAX_UPLOAD_BYTES,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.mount("/static", StaticFiles(directory=STATIC, packages=TYPEFACES))
    app.add_middleware(_with_headers)
    app.add_middleware(GZipMiddleware, compresslevel=3)
    app.state.site = site
    reply_with_pages(app)
    return app


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        async def add_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                lasting = scope["path"].startswith("/static/") and message["status"] < 400
                # Not `no-store`: going back from an article should find the list as the reader left it.
                caching = "public, max-age=31536000" if lasting else "private, no-cache"
                MutableHeaders(scope=message).update(HEADERS | {"Cache-Control": caching})
            await send(message)

        await app(scope, receive, add_headers)

    return answer

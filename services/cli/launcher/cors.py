"""Lets the pages of the listed sites, and no others, read the API's replies."""

import re

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from services.common.settings import Settings


def with_cors(app: ASGIApp, settings: Settings) -> ASGIApp:
    if not settings.cors_origins:
        return app
    # Cookies are never allowed along: a page proves itself with a key or a token, and the site's cookie stays its own.
    return CORSMiddleware(
        app,
        allow_origin_regex="|".join(
            re.escape(origin).replace(r"\*", "[a-z0-9.-]+") for origin in settings.cors_origins
        ),
        allow_methods=["*"],
        allow_headers=["Authorization", "Content-Type"],
        expose_headers=["Retry-After"],
        max_age=7200,
    )

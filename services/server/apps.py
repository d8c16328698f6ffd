"""Builds the gateway and the apps of the services that run here. The other services are never imported."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from fastapi import FastAPI

from services.common.context import ServiceContext
from services.common.errors import InvalidError
from services.common.settings import FromEnvironment, Settings, load
from services.server.gateway import Gateway


def site(settings: Settings, address: str, *, has_api: bool, sample_readers: Sequence[dict[str, Any]] = ()) -> FastAPI:
    from services.web.app import create_app
    from services.web.state import SampleReader

    if not has_api and settings.url.rstrip("/") == address:
        raise InvalidError("The site needs the whole API: set BROADSHEET_URL to the address that serves it.")
    samples = [SampleReader(**reader) for reader in sample_readers]
    return create_app(settings, api_url=address if has_api else settings.url, samples=samples)


def gateway(services: Sequence[str], settings: Settings, site: FastAPI | None) -> Gateway:
    from services.common.migrations import migrate
    from services.common.text.embedding import model_files

    # A wrong setting or a failed download should stop the start with a sentence, not fail later in the worker.
    for service in services:
        if find_spec(f"services.{service}.settings"):
            import_module(f"services.{service}.settings")
    for kind in FromEnvironment.__subclasses__():
        load(kind)
    if {"classifier", "popularity"} & set(services):
        model_files(settings.embedding_model)
    contexts = [ServiceContext(service, settings) for service in services]
    for context in contexts:
        migrate(context.database)
        context.database.remember_generation()
    return Gateway([import_module(f"services.{context.service}.app").create_app(context) for context in contexts], site)

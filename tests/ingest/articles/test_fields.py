"""An article's descriptive fields are declared once. What cannot derive from the declaration must agree with it."""

from typing import get_origin
from xml.etree import ElementTree

import pytest
from sqlalchemy import inspect

from services.common.contracts.articles import DESCRIPTIVE_FIELDS, FACETS, TEXT_FIELDS, CardFields
from services.ingest import tables
from services.ingest.articles.deduplication import keyed_items
from services.ingest.articles.from_files import read_articles
from services.ingest.formats.feeds import parse_feed
from services.server.embedded_solr.process import CONFIGURATION
from tests.support.publisher import item, rss

# A valid value for each text field, which is a different one for each.
VALUES = {name: f"some {name}" for name in TEXT_FIELDS} | {"image": "https://a.example/1.jpg", "language": "nb"}


def test_solr_indexes_exactly_the_fields_that_have_a_facet():
    schema = ElementTree.parse(CONFIGURATION / "configsets/articles/conf/schema.xml")
    indexed = {
        field.get("name"): field.get("multiValued") == "true"
        for field in schema.iter("field")
        if field.get("type") == "string" and field.get("indexed") != "false"
    }
    declared = {name: get_origin(CardFields.model_fields[name].annotation) is list for name in FACETS.values()}
    assert indexed == declared | {"id": False, "feeds": True}


def test_the_migrations_make_a_column_for_every_field(new_context):
    with new_context("ingest").database.read() as connection:
        migrated = {column["name"] for column in inspect(connection).get_columns("articles")}
    assert migrated == set(tables.articles.c.keys())
    assert migrated >= CardFields.model_fields.keys()


@pytest.mark.parametrize("name", TEXT_FIELDS)
def test_a_field_is_imported_under_each_of_its_names(name):
    for column in (name, *DESCRIPTIVE_FIELDS[name].aliases.split()):
        (article,) = read_articles(f"title,url,{column}\nFerry,https://a.example/1,{VALUES[name]}")
        assert getattr(article, name) == VALUES[name]


def test_posted_fields_come_back_and_can_be_searched_by(server):
    server.add_articles({"id": "described", "tags": ["some tags"], **VALUES}, {"id": "bare"})
    assert server.read("/v1/articles/described").items() >= VALUES.items()
    for facet, name in FACETS.items():
        value = VALUES.get(name, f"some {name}")
        found = server.read("/v1/search", **{facet: value})
        assert [hit["id"] for hit in found["items"]] == ["described"]
        assert {"value": value, "count": 1} in found["facets"][facet]


def test_a_feed_items_fingerprint_matches_the_stored_ones():
    entry = item("Ferry", "https://a.example/1", author="Mara Quill", category="Sea", description='<img src="/1.jpg">')
    (keyed,), _ = keyed_items(parse_feed(rss(entry)).items, feed="main", site_url=None)
    assert keyed.fingerprint == 7887790679512811382

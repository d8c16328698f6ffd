"""OpenAPI Generator makes a Python client from the running server's document, and that does the main job."""

import importlib
import subprocess
from importlib.resources import files

import pytest

from services.common.settings import Settings
from services.server.embedded_solr.install import install_solr

SETTINGS = {"matching": "plain"}


@pytest.fixture(scope="module")
def generated(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    (folder / "openapi.json").write_bytes(server.get("/openapi.json").content)
    java = install_solr(Settings().cache) / "lib/jvm/bin/java"
    jar = files("openapi_generator_cli") / "openapi-generator.jar"
    options = (
        "generate -g python -i openapi.json --package-name generated --global-property apis,models,supportingFiles"
    )
    docs = ",apiDocs=false,apiTests=false,modelDocs=false,modelTests=false"
    run = subprocess.run([java, "-jar", jar, *(options + docs).split()], cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr[-2000:]
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module("generated")


def test_a_generated_client_does_the_main_job(server, generated):
    client = generated.ApiClient(generated.Configuration(host=server.url, access_token=server.key))
    articles, readers, lists = (
        generated.ArticlesApi(client),
        generated.ReadersApi(client),
        generated.RecommendationsApi(client),
    )
    news = [
        generated.ArticleIn(id=f"2026/{name}", title=title, url=f"https://news.example/{name}", categories={name: 1})
        for name, title in {"Sports": "Late goal wins the cup", "Arts": "Opera house reopens"}.items()
    ]
    assert articles.post_articles(generated.ArticlesIn(articles=news), wait=True).created == 2
    assert articles.get_article("2026/Arts").title == "Opera house reopens"
    readers.set_profile("auth0|12", generated.ProfileIn(categories={"Arts": 1}))
    generated.PlacementsApi(client).put_placement("mine", generated.PlacementIn(title="Mine", alpha=0))

    page = lists.get_recommendations(reader="auth0|12", placement="mine", category=["Arts", "Sports"], limit=1)
    assert [item.id for item in page.items] == ["2026/Arts"]
    assert [item.id for item in lists.get_recommendations(cursor=page.next_cursor).items] == ["2026/Sports"]
    read = generated.Event(id="1", reader="auth0|12", article="2026/Arts", type="read", list_id=page.id)
    readers.record_events(generated.EventsIn(events=[read]))
    mailing = generated.DigestsApi(client).make_digests(generated.DigestsIn(edition="one", readers=["auth0|12"]))
    assert [item.id for item in mailing.digests[0].items] == ["2026/Sports"]

    with pytest.raises(generated.ApiException) as refused:
        articles.get_article("none")
    assert refused.value.data.status == 404

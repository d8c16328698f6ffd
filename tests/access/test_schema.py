"""Schemathesis: whatever is sent, no 5xx, and no reply that breaks the OpenAPI document.

Set SCHEMATHESIS to other options for a longer run, such as `--phases coverage,fuzzing --max-examples 200`.
"""

import os
import shlex
import subprocess

from tests.support.server import BROADSHEET, environment

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
QUICK = "--phases examples,fuzzing --max-examples 8"
# There is no worker to wait for. Half of the requests name things that exist, to get past the 404s.
CONFIG = """
[parameters]
"query.wait" = "false"
article = { dictionary = "articles", probability = 0.5 }
reader = { dictionary = "readers", probability = 0.5 }
study = { dictionary = "studies", probability = 0.5 }

[dictionaries]
articles = { values = ["a0", "a1", "a2"] }
readers = { values = ["ada"] }
studies = { values = ["trial"] }
"""


def test_generated_requests_get_no_server_error_and_replies_that_fit_the_schema(start_server, tmp_path):
    server = start_server()
    topics = ("ferry strike in the port", "cup final goes to penalties", "new opera opens")
    server.add_articles(*({"id": f"a{n}", "title": f"Day {n}: {topics[n % 3]}"} for n in range(12)))
    server.add_posts("Read this https://news.example/a1")
    server.set_profile("ada", {"Sports": 1})
    server.add_reads("ada", "a0")
    server.write("/v1/studies", {"id": "trial", "name": "Trial"})
    server.write("/v1/studies/trial/participants", {"readers": ["ada"]})
    # Generated feeds and sources have made-up addresses, which must never be contacted.
    server.stop()
    server.start(worker=False)

    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    options = f"""run {server.url}/openapi.json --url {server.url} --header 'Authorization: Bearer {server.key}'
        --checks {CHECKS} --seed 1 --max-redirects 0 --request-timeout 60 --suppress-health-check all --no-color
        --exclude-path /v1/reindex --exclude-operation-id train_model {os.environ.get("SCHEMATHESIS", QUICK)}"""
    command = [BROADSHEET.with_name("schemathesis"), *shlex.split(options)]
    run = subprocess.run(command, cwd=tmp_path, env=environment() | {"NO_PROXY": "*"}, capture_output=True, text=True)
    print(run.stdout, run.stderr)
    assert run.returncode == 0

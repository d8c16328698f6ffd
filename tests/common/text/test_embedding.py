import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from services.common.text.embedding import Embedder, ModelUnavailableError, article_text, load_embedder, model_files


@pytest.fixture
def empty_hub():
    """A model hub that has nothing, and the paths that it was asked for."""
    asked = []

    class NotFound(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), NotFound) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def load_in_a_new_process(**environment):
    command = [sys.executable, "-c", "from services.common.text.embedding import Embedder; Embedder()"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)


def test_texts_on_one_subject_are_closer_than_others():
    goal, match, rates = load_embedder().embed(
        ["Late goal wins the cup final", "Striker scores twice in football match", "Central bank raises rates"]
    )
    assert goal @ match > goal @ rates + 0.2


def test_a_vector_does_not_depend_on_the_other_texts():
    embedder = load_embedder()
    assert np.array_equal(embedder.embed(["Floods"])[0], embedder.embed(["A long day at the races", "Floods"])[1])


@pytest.mark.parametrize("text", ["", "\ud800", "\x00", "東京で地震", "word " * 100_000], ids=len)
def test_any_text_gives_a_unit_vector(text):
    assert np.linalg.norm(load_embedder().embed([text])[0]) == pytest.approx(1, abs=1e-5)


def test_a_standfirst_is_read_to_its_end_and_a_whole_article_is_not():
    def ending_matters(words):
        one, other = load_embedder().embed([f"{'word ' * words}{ending}" for ending in ("goal", "opera")])
        return not np.array_equal(one, other)

    assert ending_matters(60)
    assert not ending_matters(200)


def test_no_texts_give_no_rows():
    assert load_embedder().embed([]).shape == (0, 384)


def test_the_body_stands_in_for_a_missing_summary():
    assert article_text("Floods", "", "The river rose.") == "Floods. The river rose."
    assert article_text("Floods", "Homes lost", "The river rose.") == "Floods. Homes lost"
    assert article_text("Floods") == "Floods"


def test_a_folder_can_hold_the_model():
    folder = model_files()[1].parent
    assert np.array_equal(Embedder(str(folder)).embed(["Floods"]), load_embedder().embed(["Floods"]))


def test_a_folder_without_the_model_says_what_is_missing(tmp_path):
    with pytest.raises(ModelUnavailableError, match=r"has no onnx/model_quantized\.onnx"):
        Embedder(str(tmp_path))


def test_a_cached_model_contacts_nobody(empty_hub):
    address, asked = empty_hub
    model_files()
    assert load_in_a_new_process(HF_ENDPOINT=address).returncode == 0
    assert asked == []


def test_a_failed_download_says_what_to_do(empty_hub, tmp_path):
    address, asked = empty_hub
    result = load_in_a_new_process(HF_ENDPOINT=address, HF_HUB_CACHE=str(tmp_path))
    assert asked
    assert "set BROADSHEET_EMBEDDING_MODEL to a folder" in result.stderr.splitlines()[-1]

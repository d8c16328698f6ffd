import json

import pytest

from services.classifier.categories.taxonomy import default_taxonomy, parse_taxonomy
from services.common.errors import InvalidError
from services.common.text.embedding import load_embedder
from services.evaluation.categories import Labelled, evaluate, read_labelled
from tests.support.server import broadsheet

OWN = '[Sports]\ndescription = "Football and tennis"\n[Weather]\ndescription = "Rain, wind and sun"'


def test_the_command_counts_right_and_wrong_answers(tmp_path):
    rows = [("Football final", "Sports"), ("Tennis open", "Sports"), ("Rain", "Weather"), ("Wind and sun", "Sports")]
    (tmp_path / "test.jsonl").write_text("\n".join(json.dumps({"title": t, "category": c}) for t, c in rows))
    (tmp_path / "own.toml").write_text(OWN)
    arguments = tmp_path / "test.jsonl", "--categories", tmp_path / "own.toml", "--json"
    result = json.loads(broadsheet("evaluate", "categories", *arguments).stdout)
    assert (result["top1"], result["top3"], result["knn"]["top1"]) == (0.75, 1, 0.75)
    assert result["top1_interval"] == pytest.approx([0.3006, 0.9544], abs=1e-4)
    assert result["categories"] == {
        "Sports": {"articles": 3, "precision": 1, "recall": pytest.approx(2 / 3), "mistaken_for": "Weather"},
        "Weather": {"articles": 1, "precision": 0.5, "recall": 1, "mistaken_for": None},
    }


def test_training_helps_and_never_sees_a_test_article():
    test = [Labelled("Rovers play football in a gale", "Weather")]
    train = [Labelled(f"Rovers play football in a gale on day {day}", "Weather") for day in range(5)]
    assert evaluate(parse_taxonomy(OWN), load_embedder(), test, test).top1 == 0
    result = evaluate(parse_taxonomy(OWN), load_embedder(), test, test + train)
    assert (result.top1, result.trained_on, result.left_out_of_training) == (1, 5, 1)


@pytest.mark.parametrize(
    "text",
    [
        '{"title": "Soup", "summary": "For winter", "category": "Life Style"}\n',
        '\r\n{"Headline": "Soup", "Description": "For winter", "Label": "lifestyle"}\r\n\r\n',
        "Our labels\n\nTitle;Summary;Section\nSoup;For winter;FOOD\n",
    ],
)
def test_files_read_the_same_however_they_were_saved(text):
    assert read_labelled(text, default_taxonomy()) == [Labelled("Soup. For winter", "Life Style")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"title": "Soup", "category": "Broth"}', 'line 2: unknown category "Broth"; choose from Sports'),
        ('{"title": "Soup"}', "line 2: category: Field required"),
        ('{"title": ', "line 2: not valid JSON"),
    ],
)
def test_a_bad_row_is_named(line, cause):
    with pytest.raises(InvalidError, match=cause):
        read_labelled('{"title": "Goal", "category": "Sports"}\n' + line, default_taxonomy())

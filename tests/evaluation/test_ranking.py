import json
from dataclasses import replace

import pytest

from benchmarks.dense_log import write_log
from services.common.errors import InvalidError
from services.evaluation.ranking import evaluator
from services.evaluation.ranking.mind import parse_time, read_mind
from services.ranking.offline import training
from services.ranking.ranker import LIVE_STRATEGIES
from tests.ranking.simulated import busy_log
from tests.support.server import broadsheet

NEWS = 'N1\tsport\tice\t"Best" goal yet\t\t\t[]\t[]\nN2\tarts\topera\tA gala\tSung well\t\t[]\t[]\n'
BEHAVIORS = "1\tU1\t11/13/2019 1:05:00 PM\tN2 N9\tN1-1 N2-0\n2\tU2\t11/9/2019 12:00:01 AM\t\tN2-1 N1-0\n"


def read(folder, news=NEWS, behaviors=BEHAVIORS):
    (folder / "news.tsv").write_bytes(news.encode())
    (folder / "behaviors.tsv").write_bytes(behaviors.encode())
    return read_mind(folder)


def test_a_log_is_put_in_time_order_and_articles_date_from_their_first_showing(tmp_path):
    log = read(tmp_path)
    assert [(each.reader, each.history) for each in log.impressions] == [("U2", []), ("U1", ["N2"])]
    assert log.impressions[1].at == parse_time("2019-11-13T13:05:00Z")
    assert log.articles["N1"].card.title == '"Best" goal yet'
    assert log.articles["N1"].card.published_at == parse_time("2019-11-09 00:00:01")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "My log\n\n" + text.replace("\n", "\n\t\t\n"),
        lambda text: "id\tuser\ttime\thistory\timpressions\n" + text,
        lambda text: text.replace('"Best" goal yet', '"""Best"" goal yet"').replace("N1-1 N2-0", '"N1-1 N2-0"'),
        lambda text: text.replace("11/13/2019 1:05:00 PM", "2019-11-13T14:05:00+01:00"),
    ],
    ids=["windows", "title and empty rows", "header", "quoted", "iso time"],
)
def test_files_as_people_save_them_read_the_same(tmp_path, saved):
    assert read(tmp_path, saved(NEWS), saved(BEHAVIORS)) == read(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("N1-1", "N1", "line 1: 'N1' should be an article's id and -1"),
        ("N2-1", "N7-1", "line 2: the article 'N7' is not in news.tsv"),
        ("11/13/2019", "13/11/2019", "line 1: '13/11/2019 1:05:00 PM' is not a time"),
        ("\t", ",", "has no rows with tabs"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, old, new, message):
    with pytest.raises(InvalidError, match=message):
        read(tmp_path, behaviors=BEHAVIORS.replace(old, new))


def test_training_uses_nothing_from_the_test_period(monkeypatch):
    log, models, real_fit = busy_log(400), [], training.fit
    start = log.impressions[380].at
    monkeypatch.setattr(training, "fit", lambda *examples: models.append(real_fit(*examples)) or models[-1])
    flipped = [
        each if each.at < start else each._replace(clicked=[not click for click in each.clicked])
        for each in log.impressions
    ]
    earlier = [event for event in log.events if event.action.at < start]
    assert evaluator.evaluate(log, start)["learned"]["trained_on"] == 380
    evaluator.evaluate(replace(log, impressions=flipped, events=earlier), start)
    assert models[0].as_data() == models[1].as_data()


def test_no_strategy_can_serve_an_article_that_only_the_impression_itself_shows():
    log = busy_log(400)
    *earlier, last = log.impressions[:50]
    unseen = list(log.articles)[-1]
    newest = log.articles[unseen]._replace(card=replace(log.articles[unseen].card, published_at=last.at))

    def served(*articles):
        impressions = [*earlier, last._replace(articles=articles, clicked=[True, False])]
        report = evaluator.evaluate(
            replace(log, articles={**log.articles, unseen: newest}, impressions=impressions), last.at
        )
        return {name: (row["served_recall"], row["diversity"]) for name, row in report.items()}

    assert {recall for recall, _ in served(unseen, last.articles[0]).values()} == {0}
    assert served(last.articles[0], unseen) == served(*last.articles[:2])


def test_the_command_reports_every_strategy_and_draws_the_sweep(tmp_path):
    write_log(tmp_path, impressions=900, readers=60, days=3)
    done = broadsheet(
        "evaluate", "ranking", tmp_path, "--test-from", "2023-05-20", "--json", "--chart", tmp_path / "a.svg"
    )
    report = json.loads(done.stdout)
    assert set(report) == {*LIVE_STRATEGIES, "untrained"}
    for figures in report.values():
        for metric in ("served_recall", "final_auc", "auc", "mrr", "ndcg@5", "ndcg@10"):
            assert 0 < figures["intervals"][metric][0] < figures[metric] < figures["intervals"][metric][1] < 1
        assert all(
            0 < figures[name] <= 1 for name in ("diversity", "coverage", "category_precision", "category_recall")
        )
    assert report["learned"]["intervals"]["auc_over_hybrid"][0] > 0
    assert report["learned"]["served_recall"] > report["hybrid"]["served_recall"]
    sweep = [step["auc"] for step in report["hybrid"]["alpha_sweep"]]
    assert [sweep[0], sweep[3], sweep[10]] == pytest.approx(
        [report[name]["auc"] for name in ("personal", "hybrid", "popular")]
    )
    assert "<svg" in (tmp_path / "a.svg").read_text()


def test_the_command_prints_tables_and_explains_an_empty_test_period(tmp_path):
    read(tmp_path)
    assert "too few earlier lists to train on" in broadsheet("evaluate", "ranking", tmp_path).stdout
    late = broadsheet("evaluate", "ranking", tmp_path, "--test-from", "2020-01-01")
    assert late.returncode == 1
    assert "the log runs from 2019-11-09T00:00:01Z to 2019-11-13T13:05:00Z" in late.stderr

import csv
import json
import random
from collections import Counter
from html import unescape
from statistics import fmean

import pytest
from playwright.sync_api import expect
from scipy.stats import ttest_rel

from services.cli.demo import SAMPLE
from tests.web.browsing import accessibility_problems, cells, enter, follow, headlines, press, rate, signed_in, submit

ALPHAS = [step / 10 for step in range(11)]
SUBJECTS = ("Sports", "Arts", "Science")
FORMULA = "=SUM(1+1) is the answer, say mathematicians"
PAPER = {
    "A1": {"Sports": 0.3, "Entertainment": 0.4, "Science": 0.7},
    "A2": {"Crime": 0.8, "Entertainment": 0.1, "Politics": 0.9},
    "A3": {"Entertainment": 0.6, "Politics": 0.8},
    "A4": {"Crime": 0.7, "Entertainment": 0.2, "Science": 0.3},
    "A5": {"Sports": 0.4, "Entertainment": 0.3},
}
# Headlines that are far enough apart not to be taken for one story.
TITLES = [row["title"] for row in map(json.loads, (SAMPLE / "articles.jsonl").read_text().splitlines())][8::9]


@pytest.fixture
def publish(server):
    """Posts articles for one test, from their headlines and categories."""
    posted = []

    def post(categories):
        articles = [
            {"id": f"a{len(categories)}-{n}", "title": title, "categories": its}
            for n, (title, its) in enumerate(categories.items())
        ]
        server.add_articles(*articles)
        posted.extend(each["id"] for each in articles)
        return posted

    yield post
    for article in posted:
        server.delete(f"/v1/articles/{article}", params={"wait": article == posted[-1]})


def test_the_papers_examples_come_out_in_the_browser(server, new_page, publish):
    title = dict(zip(PAPER, TITLES, strict=False))
    publish({title[name]: categories for name, categories in PAPER.items()})
    page = signed_in(new_page, server, "editor")
    server.set_profile(page.reader, {"Entertainment": 70, "Sports": 30})
    ranked = [title[name] for name in ("A3", "A1", "A5", "A4", "A2")]
    page.goto("/blend?alpha=0")
    assert headlines(page) == ranked
    assert page.locator(".gauge span.personal").all_inner_texts() == [
        f"{n / 42:.2f} yours" for n in (42, 37, 33, 14, 7)
    ]

    # With fewer than five articles a category, the questionnaire asks about what there is.
    page.goto("/rate")
    expect(page.locator(".tally")).to_contain_text("0 of 5 rated")
    assert accessibility_problems(page) == []

    study = server.write("/v1/studies", {"name": "Five", "depth": 5})
    page.goto(f"/studies/{study['id']}?invitation={study['invitation']}")
    submit(page, "Take part")
    assert accessibility_problems(page) == []
    submit(page, "Show my articles")
    rate(page, dict(zip(ranked, (0, 2, 1, 2, 0), strict=True)).get)
    submit(page, "Done")
    page.goto(f"/desk/studies/{study['id']}")
    assert cells(page, "MAWP by α")[0][:2] == ["0.0", "42.50"]
    by_rank = [float(row[2]) for row in cells(page, "MAWP by rank")]
    assert by_rank == pytest.approx([fmean([0, 50, 50, 62.5, 50][:rank]) for rank in range(1, 6)], abs=0.006)


def test_a_withdrawn_article_leaves_every_page(server, new_page, publish):
    gone, *kept = TITLES[:3]
    article, other, _ = publish({title: {"Arts": 1 - n / 10} for n, title in enumerate((gone, *kept))})
    server.add_posts({"id": "talk", "links": [f"https://news.example/{article}"]})
    server.add_reads("another reader", article)
    page = signed_in(new_page, server, "editor")
    study = server.write("/v1/studies", {"name": "Two", "depth": 2})["id"]
    server.set_profile(page.reader, {"Arts": 1})
    server.write(f"/v1/studies/{study}/participants", {"readers": [page.reader]})
    server.write(f"/v1/studies/{study}/pool", reader=page.reader)

    def showing(paths):
        return [
            path for path in paths.split() if gone in unescape(page.request.get(path, fail_on_status_code=True).text())
        ]

    lists = f"/ /section?name=Arts /most-read /talked-about /latest /blend /article?id={other} /desk/preview"
    assert showing(lists) == lists.split()
    events = [{"id": kind, "type": kind, "article": article, "reader": page.reader} for kind in ("read", "bookmark")]
    server.write("/v1/events", {"events": events})
    others = (
        f"/saved /history /interests /rate /feeds /search?source=news.example /studies/{study} "
        f"/desk /desk/categories /desk/rules /desk/studies/{study}/rows.csv"
    )
    assert showing(others) == others.split()

    server.write(f"/v1/articles/{article}", method="DELETE")
    assert showing(f"{lists} {others}") == []
    # The reader has read it, which alone would keep it from their own lists.
    page = signed_in(new_page, server, "editor")
    assert showing(lists) == []
    assert page.request.get(f"/article?id={article}").status == 404


def awp(ratings):
    return fmean(100 * sum(ratings[:rank]) / (2 * rank) for rank in range(1, len(ratings) + 1))


def top_ten(alpha, popularity, personal):
    def score(title):
        return alpha * popularity[title] / max(popularity.values()) + (1 - alpha) * personal[title] / max(
            personal.values()
        )

    return sorted(popularity, key=score, reverse=True)[:10]


def take_part(page, name, link, categories, popularity):
    """Returns the ratings down each α's list, worked out here from the participant's answers."""
    # Settled before the questions are seen: their order depends on the reader's id, which is random.
    rng = random.Random(name)
    profile_ratings, pool_ratings = ({title: rng.choice((0, 1, 2)) for title in categories} for _ in range(2))
    page.goto(link)
    enter(page, name, "Make my account")
    submit(page, "Take part")
    follow(page, "Rate articles")
    answers = rate(page, profile_ratings.get)
    submit(page, "Done")
    profile = Counter()
    for title, rating in answers.items():
        profile[max(categories[title], key=categories[title].get)] += rating
    personal = {title: sum(profile[each] * weight for each, weight in its.items()) for title, its in categories.items()}
    lists = {alpha: top_ten(alpha, popularity, personal) for alpha in ALPHAS}

    submit(page, "Show my articles")
    assert sorted(rate(page, pool_ratings.get)) == sorted({title for its in lists.values() for title in its})
    submit(page, "Done")
    expect(page.get_by_role("heading", level=1)).to_have_text("Thank you")
    return {alpha: [pool_ratings[title] for title in its] for alpha, its in lists.items()}


def test_a_whole_study(server, new_page, publish):
    rng = random.Random(7)
    categories = {
        title: {SUBJECTS[n % 3]: rng.uniform(0.5, 1), SUBJECTS[(n + 1) % 3]: rng.uniform(0, 0.4)}
        for n, title in enumerate([FORMULA, *TITLES[:17]])
    }
    post_counts = zip(publish(categories), [18, *rng.sample(range(1, 18), 17)], strict=True)
    posts = [
        (f"{article} {n}", f"https://news.example/{article}") for article, count in post_counts for n in range(count)
    ]
    server.add_posts(*({"id": name, "author": name, "links": [link]} for name, link in posts))
    popularity = {each["title"]: each["popularity"] for each in server.recommend(strategy="popular", limit=50)}
    assert len(set(popularity.values())) == 18

    admin = signed_in(new_page, server, "admin")
    admin.goto("/desk/studies")
    admin.get_by_label("Name").fill("Spring study")
    submit(admin, "Make the study")
    admin.get_by_label("How many").fill("3")
    press(admin, "Make links")
    expect(admin.locator(".secrets code")).to_have_count(3)
    links = zip(("ann", "bo", "cy"), admin.locator(".secrets code").all_inner_texts(), strict=True)
    rated = [take_part(new_page(), name, link, categories, popularity) for name, link in links]

    follow(admin, "Done")
    assert admin.get_by_role("region", name="Participants").locator("li").all_inner_texts() == [
        f"{name}\nfinished" for name in ("ann", "bo", "cy")
    ]
    awps = {alpha: [awp(each[alpha]) for each in rated] for alpha in ALPHAS}
    mawp = {alpha: fmean(its) for alpha, its in awps.items()}
    assert {float(row[0]): float(row[1]) for row in cells(admin, "MAWP by α")} == pytest.approx(mawp, abs=0.006)
    blend = max(ALPHAS[1:-1], key=mawp.get)
    by_rank = [fmean(awp(each[alpha][:rank]) for each in rated) for rank in range(1, 11) for alpha in (1, 0, blend)]
    shown = [float(cell) for row in cells(admin, "MAWP by rank") for cell in row[1:]]
    assert shown == pytest.approx(by_rank, abs=0.006)
    tests = {row[0]: (float(row[2].replace("−", "-")), float(row[4])) for row in cells(admin, "Paired t-tests")}
    pairs = {"Best blend against profile": (blend, 0), "Best blend against popularity": (blend, 1)}
    for name, (one, other) in (pairs | {"Profile against popularity": (0, 1)}).items():
        assert tests[name] == pytest.approx(tuple(ttest_rel(awps[one], awps[other])), abs=0.006)
    expect(admin.locator("svg.plot .series circle")).to_have_count(11 + 30)
    assert accessibility_problems(admin) == []

    with admin.expect_download() as download:
        admin.get_by_role("link", name="Export the rows as CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines()))
    assert len(rows) == 3 * 11 * 10
    assert {row["title"] for row in rows if "SUM" in row["title"]} == {"'" + FORMULA}

    submit(admin, "Apply α")
    placement = server.read("/v1/placements/for-you")
    assert (placement["strategy"], placement["alpha"]) == ("hybrid", max(ALPHAS, key=mawp.get))

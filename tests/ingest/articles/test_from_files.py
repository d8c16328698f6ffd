import json

import pytest

from services.common.errors import FormatError
from services.ingest.articles.from_files import read_articles

CLEAN = [
    {"id": "007", "title": "Fish, chips", "url": "https://a.example/1", "published_at": "2026-02-01T00:00:00Z"},
    {"id": "b", "title": 'A "ferry"', "url": "https://a.example/2", "published_at": "2026-02-13T00:00:00Z"},
]
CSV = '''id,title,url,published_at
007,"Fish, chips",https://a.example/1,2026-02-01
b,"A ""ferry""",https://a.example/2,2026-02-13
'''
LINES = "\n".join(map(json.dumps, CLEAN))


def read(text, **options):
    found = read_articles(text, **options)
    return [
        str(one) if isinstance(one, FormatError) else one.model_dump(mode="json", exclude_defaults=True)
        for one in found
    ]


def separated_by(mark):
    return CSV.replace(",", mark).replace(f"Fish{mark}", "Fish,")


SPELLINGS = {
    "csv": CSV,
    "windows line ends": CSV.replace("\n", "\r\n"),
    "old mac line ends": CSV.replace("\n", "\r"),
    "semicolons, as Excel announces them": "sep=;\n" + separated_by(";"),
    "tabs": separated_by("\t"),
    "spaces after commas": separated_by(", "),
    "a title above the header": "Articles, February\n,,,\n\n" + CSV,
    "empty rows and columns": CSV.replace("\n", ",,\n,,,\n\n"),
    "other names": CSV.replace("id,title,url,published_at", "ID,Headline,Link, Publish Date"),
    "two files joined": CSV.replace("b,", "id,title,url,published_at\nb,"),
    "day first": CSV.replace("2026-02-01", "01/02/2026").replace("2026-02-13", "13/02/2026"),
    "month first": CSV.replace("2026-02-01", "2/1/26").replace("2026-02-13", "2/13/26"),
    "json lines": LINES,
    "json lines with gaps and capitals": "\r\n" + LINES.replace("\n", "\r\n\r\n").replace('"title"', '"Title"'),
    "a json array": json.dumps(CLEAN, indent=2),
    "the api's own body": json.dumps({"articles": CLEAN}),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_articles(spelling):
    assert read(SPELLINGS[spelling]) == CLEAN


def test_bad_rows_are_reported_by_line_and_the_rest_load():
    rows = [
        "title,url,body,date",
        'One,https://a.example/1,"Two\nlines",',
        "Two,ftp://a.example/2,,",
        '"Open quote,https://a.example/3,,',
        "Four, and more,https://a.example/4,,2026-01-01",
        "Five,https://a.example/5,,01/02/2026",
        'Six,https://a.example/6,"Fine",N/A',
    ]
    assert [one if isinstance(one, str) else one["title"] for one in read("\n".join(rows))] == [
        "One",
        "line 4: url: should be an http:// or https:// address of at most 2048 characters",
        "line 5: a quoted value is not closed",
        "line 6: 5 values for 4 columns; quote values with ','",
        "line 7: published_at: '01/02/2026' could be day-first or month-first; pass --day-first or --month-first",
        "Six",
    ]


def test_bad_json_lines_are_reported_even_the_first():
    first, second, *rest = read('{"id": \n[1]\n' + LINES)
    assert first.startswith("line 1: not valid JSON")
    assert (second, rest) == ("line 2: should be an object with a title and a url", CLEAN)


@pytest.mark.parametrize(
    ("tags", "categories"),
    [
        ("sea, port", "Life Style=0.7, Arts=0.3"),
        ("sea|port", "Life Style: 0,7; Arts: 0,3"),
        ("['sea', 'port']", "{'Life Style': 0.7, 'Arts': 0.3}"),
    ],
)
def test_lists_and_weights_in_a_cell(tags, categories):
    (found,) = read(f'title,url,tags,categories,restricted\nT,https://a.example/,"{tags}","{categories}",TRUE')
    assert found["tags"] == ["sea", "port"]
    assert (found["categories"], found["restricted"]) == ({"Life Style": 0.7, "Arts": 0.3}, True)


@pytest.mark.parametrize(("text", "reason"), [("\n", "empty"), ("a,b\n1,2", "a title and a url"), ("[\n{", "line 2")])
def test_a_file_that_cannot_be_read_says_why(text, reason):
    with pytest.raises(FormatError, match=reason):
        read(text)


def with_column(name, value):
    return f'title,url,{name}\nA,https://a.example/1,\nB,https://a.example/2,"{value}"'


@pytest.mark.parametrize(
    ("column", "value", "field", "meant"),
    [
        *((name, "2031-01-02", "embargo_until", "2031-01-02T00:00:00Z") for name in ("embargoUntil", "Embargo date")),
        *((name, "2021-01-02", "published_at", "2021-01-02T00:00:00Z") for name in ("created_at", "Posted on")),
        *((name, "yes", "restricted", True) for name in ("Paywall", "premium", "isPaywalled", "Subscribers only")),
        *(("Paywall", value, "restricted", True) for value in ("Paid", "premium", "1.0", "x")),
        *(("Paywall", value, "restricted", None) for value in ("no", "Free", "FALSE", "0")),
    ],
)
def test_the_usual_spellings_of_an_embargo_a_paywall_and_the_date(column, value, field, meant):
    assert read(with_column(column, value))[1].get(field) == meant


def test_a_paywall_that_is_unclear_refuses_its_row():
    assert read(with_column("Paywall", "soft"))[1] == "line 3: restricted: 'soft' should be yes or no"
    both = "title,url,restricted,premium\nA,https://a.example/1,no,yes"
    assert read(both) == ['line 2: the columns "restricted" and "premium" disagree']


@pytest.mark.parametrize(
    ("column", "value", "field"),
    [
        ("Embargo lifts (UTC)", "tomorrow", "embargo_until"),
        ("embago", "2031-01-02", "embargo_until"),
        ("isAccessibleForFree", "false", "restricted"),
        ("Paywall type", "hard", "restricted"),
        ("Status", "Draft", "embargo_until"),
        ("visibility", "members", "restricted"),
        ("pub_dt", "20210102", "published_at"),
        ("first_seen_ts", "1609545600000000", "published_at"),
        ("Story date", "last week", "published_at"),
        ("Veröffentlicht", "02.01.2021", "published_at"),
    ],
)
def test_an_unread_column_that_matters_stops_the_file_before_its_first_row(column, value, field):
    with pytest.raises(FormatError, match=f"Rename it to {field}, or pass --ignore-column"):
        next(read_articles(with_column(column, value)))
    assert len(read(with_column(column, value), ignored=[column])) == 2


def test_a_paywall_inside_an_unread_object_stops_the_file():
    with pytest.raises(FormatError, match='"meta" looks like a paywall'):
        read(json.dumps([CLEAN[0] | {"meta": {"flags": {"paywall": True}}}]))


def test_other_columns_are_named_and_left_out():
    named, extra = [], {"Scraped date": "2026-03-01", "reading_time": 4, "Paywall type": "", "date": "2026-01-01"}
    assert read(json.dumps([row | extra for row in CLEAN]), on_left_out=named.extend) == CLEAN
    assert named == ["Scraped date", "reading_time", "date"]


@pytest.mark.parametrize("depth", [1000, 100_000])
def test_a_row_of_deep_json_is_refused_and_the_rest_load(depth):
    deep = f'{{"title": "T", "url": "https://a.example/", "date": {"[" * depth}{"]" * depth}}}'
    refused, *rest = read(f"{deep}\n{LINES}")
    assert (refused, rest) == ("line 1: it is nested more than 100 deep", CLEAN)

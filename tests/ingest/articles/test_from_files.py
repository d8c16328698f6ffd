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

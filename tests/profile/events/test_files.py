from datetime import UTC

import pytest

from services.common.errors import FormatError
from services.profile.events.files import read_events


def test_an_events_seconds_may_have_a_decimal_comma_but_not_an_ambiguous_one():
    good, bad = read_events("reader;article;type;seconds\nkim;a;read;12,5\nkim;b;read;1,300", day_first=None, zone=UTC)
    assert '"seconds":12.5' in good.model_dump_json()
    assert str(bad) == "line 3: seconds: the comma in 1,300 could mark thousands or decimals; drop it, or use a point"


def read(text):
    return list(read_events(text, day_first=None, zone=UTC))


@pytest.mark.parametrize("column", ["created_at", "occurredAt", "Event time", "ts"])
def test_the_usual_names_of_an_events_time(column):
    assert [event.at for event in read(f"reader,article,type,{column}\nkim,a,read,2021-01-01")] == [1609459200]


def test_an_unread_time_stops_the_file():
    with pytest.raises(FormatError, match='"logged" looks like the date'):
        read("reader,article,type,logged\nkim,a,read,1609459200")


def test_repeated_rows_with_no_time_are_separate_events_with_the_same_ids_at_each_import():
    first, again = ([event.id for event in read("reader,article,type" + "\nkim,a,shown" * 3)] for _ in range(2))
    assert (len(set(first)), first) == (3, again)


@pytest.mark.parametrize(
    ("first", "second", "meant"),
    [("12,5", "1.300", 1300), ("12.5", "1.300", 1.3), ("1", "1 300", 1300), ("1", "1,300.5", 1300.5)],
)
def test_marks_between_thousands(first, second, meant):
    assert read(f"reader;article;type;seconds\nkim;a;read;{first}\nkim;b;read;{second}")[1].seconds == meant


def test_a_row_with_no_reader_is_refused_by_itself():
    bad, good = read("Réader,article,type\n,a,read\nkim,a,read")
    assert (str(bad), good.reader) == ("line 2: reader: Field required", "kim")

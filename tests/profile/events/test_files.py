from datetime import UTC

from services.profile.events.files import read_events


def test_an_events_seconds_may_have_a_decimal_comma_but_not_an_ambiguous_one():
    good, bad = read_events("reader;article;type;seconds\nkim;a;read;12,5\nkim;b;read;1,300", day_first=None, zone=UTC)
    assert '"seconds":12.5' in good.model_dump_json()
    assert str(bad) == "line 3: seconds: the comma in 1,300 could mark thousands or decimals; drop it, or use a point"

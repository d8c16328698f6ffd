from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.common.errors import FormatError
from services.common.importing.dates import day_comes_first, parse_date

MOMENT = datetime(2026, 3, 17, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-17T14:30:00Z",
        "2026-03-17t09:30:00.000-0500",
        "2026-03-17 14:30",
        "2026/3/17 14:30:00",
        "Tue, 17 Mar 2026 14:30:00 GMT",
        "Tues, 17 March 26 14:30 +0000",
        "Fri, 17 Mar 2026 14:30:00 UT",
        "TUE, 17 MAR 2026 10:30:00 EDT",
        "tue, 17 mar 2026 09:30:00 est",
        "Tue, 17 Mar 2026 15:30:00 CET",
        "Tue, 17 Mar 2026 15:30:00 BST",
        "Tue, 17 Mar 2026 20:00:00 IST",
        "Wed, 18 Mar 2026 01:30:00 AEDT",
        "Tue, 17 Mar 2026 16:30:00 GMT+2",
        "Tue, 17 Mar 2026 22:30:00 +0800 (CST)",
        "Tue Mar 17 2026 15:30:00 GMT+0100 (Central European Standard Time)",
        "Tue, 17 Mar 2026 15:30:00 Europe/Paris",
        "2026-03-17T15:30:00+01:00[Europe/Paris]",
        "March 17, 2026 10:30 a.m. ET",
        "March 17th, 2026 at 2:30 PM",
        "Tue, 03/17/2026 - 14:30",
        "17/03/2026 14:30",
        "3/17/26 2:30 PM",
        "17.03.2026 14:30",
        "17-Mar-2026 14:30",
        "mar., 17 mars 2026 15:30:00 +0100",
        "Di, 17 Mär 2026 15:30:00 +0100",
        "Вт, 17 марта 2026 17:30:00 +0300",
        "2026年3月17日 14:30",
        "1773757800",
        "1773757800000",
        "46098.6041666667",
    ],
)
def test_spellings_of_one_moment(text):
    assert parse_date(text) == MOMENT


@pytest.mark.parametrize(
    "text", ["", "soon", "17 March", "March 2026", "2026", "14:30", "2026-02-30", "0001-01-01", "5"]
)
def test_what_is_not_a_whole_date_is_refused(text):
    with pytest.raises(FormatError, match="is not a date"):
        parse_date(text)


def test_an_unknown_zone_is_not_taken_for_utc():
    with pytest.raises(FormatError, match="time zone 'XYZT' is unknown"):
        parse_date("17 Mar 2026 14:30 XYZT")


def test_day_and_month_are_never_guessed():
    with pytest.raises(FormatError, match="could be day-first or month-first"):
        parse_date("01/02/2026")
    assert parse_date("01/02/2026", day_first=day_comes_first(["01/02/2026", "13/02/2026"])).month == 2
    assert parse_date("01/02/2026", day_first=day_comes_first(["02/13/2026"])).month == 1
    assert day_comes_first(["13/02/2026", "02/13/2026"]) is None
    assert parse_date("01.02.2026").month == parse_date("2026/02/01", day_first=True).month == 2


def test_the_given_zone_applies_only_where_none_is_named():
    oslo = ZoneInfo("Europe/Oslo")
    assert parse_date("2026-03-17 15:30", zone=oslo) == parse_date("2026-03-17 14:30Z", zone=oslo) == MOMENT


@given(
    st.lists(st.sampled_from(["17", "Mar", "2026", "99999999999", ":", "/", "+", "-", " ", "Z", "T", "."])).map("".join)
)
def test_any_text_gives_a_date_or_a_message(text):
    try:
        assert parse_date(text).tzinfo is UTC
    except FormatError as error:
        assert str(error)  # noqa: PT017


def test_the_last_day_of_all_is_a_date_in_any_zone():
    assert parse_date("9999-12-31T23:59:59-05:00").date().isoformat() == "9999-12-31"

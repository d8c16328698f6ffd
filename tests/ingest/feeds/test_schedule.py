from services.common.clock import DAY, HOUR
from services.ingest.feeds.schedule import back_off, next_interval
from services.ingest.settings import IngestSettings

SETTINGS = IngestSettings(poll_min_seconds=300, poll_max_seconds=7200)


def test_the_interval_follows_the_news_within_its_bounds():
    assert [next_interval(before, SETTINGS, had_new_items=True) for before in (None, 2000, 400)] == [600, 1000, 300]
    assert [next_interval(before, SETTINGS, had_new_items=False) for before in (2000, 7000)] == [2500, 7200]


def test_a_publishers_hint_is_honoured_but_cannot_silence_its_feed():
    assert [next_interval(600, SETTINGS, had_new_items=True, hint=hint) for hint in (HOUR, 365 * DAY)] == [HOUR, 7200]


def test_back_off_doubles_up_to_a_cap():
    assert [back_off(failures, SETTINGS) for failures in (1, 2, 3, 100_000)] == [60, 120, 240, 4 * HOUR]
    assert [back_off(1, SETTINGS, retry_after=wait) for wait in (-5, 6 * HOUR, float("inf"))] == [60, 6 * HOUR, DAY]

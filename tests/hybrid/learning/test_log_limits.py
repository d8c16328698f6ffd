import random
from collections import Counter

from services.hybrid.learning.log_limits import LogLimiter
from services.ranking.offline.click_log import Impression, ReaderEvent
from services.ranking.readers.interactions import Action


def lists_of(readers):
    return [Impression(at, reader, "abcd", [True, False, False, False]) for at, reader in enumerate(readers)]


def test_one_or_two_account_holders_keep_all_their_lists_and_a_lone_guest_does_not():
    for readers in ["ada"] * 300, ["ada"] * 280 + ["bo"] * 20:
        assert LogLimiter({}).impressions(lists_of(readers)) == lists_of(readers)
    kept = LogLimiter({"guest": "home"}).impressions(lists_of(["ada"] * 300 + ["guest"] * 300))
    assert Counter(each.reader for each in kept) == {"ada": 300, "guest": 1}
    assert len(LogLimiter({"guest": "home"}).impressions(lists_of(["guest"] * 300))) == 3


def test_a_reader_who_comes_last_does_not_fill_the_held_out_lists():
    kept = LogLimiter({}).impressions(lists_of([f"reader {n % 30}" for n in range(1200)] + ["forger"] * 500))
    readers = [each.reader for each in kept]
    assert len(readers) == 1216
    assert readers[-len(readers) // 5 :].count("forger") == 16


def test_ordinary_traffic_is_nearly_all_kept():
    dice = random.Random(0)
    readers = [f"reader {n}" for n in range(1000) for _ in range(int(dice.lognormvariate(1, 1)) + 1)]
    dice.shuffle(readers)
    assert len(LogLimiter({}).impressions(lists_of(readers))) > 0.97 * len(readers)


def test_readers_who_come_one_after_another_still_give_enough_to_train_on():
    assert len(LogLimiter({}).impressions(lists_of([f"reader {n // 100}" for n in range(300)]))) == 240


def test_a_reader_of_everything_adds_few_reads_and_keeps_their_other_actions():
    honest = [ReaderEvent(f"reader {n}", Action("a", "read", n)) for n in range(100)]
    forged = [ReaderEvent("forger", Action(str(n), "read", 100 + n)) for n in range(1200)]
    like = ReaderEvent("forger", Action("a", "like", 2000))
    assert LogLimiter({}).events([*honest, *forged, like]) == [*honest, *forged[-2:], like]

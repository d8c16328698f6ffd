"""Made-up articles that the classifier will not group into stories."""

import random
import time

from services.common import clock

_STARTED = time.time()


def hours_ago(hours):
    return clock.iso(_STARTED - hours * clock.HOUR)


def from_now(seconds):
    return clock.iso(time.time() + seconds)


def article(name, age=1.0, **fields):
    """`age` is in hours."""
    dice = random.Random(name)
    words = ("".join(dice.choices("bcdfghklmnprstvz", k=2) + dice.choices("aeiou", k=2)) for _ in range(5))
    usual = {"title": " ".join(words), "published_at": hours_ago(age), "categories": {"World": 1}}
    return {"id": name, **usual, **fields}


def run_of(section, count, **fields):
    """`section-0` is the newest."""
    return [article(f"{section}-{n}", 1 + n / 100, section=section, **fields) for n in range(count)]


def named(section, *numbers):
    return [f"{section}-{n}" for n in numbers]

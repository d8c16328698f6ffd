"""Write a simulated click log of a busy tabloid in MIND's format: python benchmarks/dense_log.py FOLDER

It is the opposite of MIND. A few thousand readers come back many times, the front page turns over within hours,
the language is made up, and what is clicked depends mostly on an appeal that the title does not show.
"""

import argparse
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

HOUR, DAY = 3600, 86400
START = datetime(2023, 5, 18, tzinfo=UTC).timestamp()
SECTIONS = ["nyheder", "sport", "krimi", "underholdning", "forbrug", "musik", "penge", "ferie"]
SUBJECTS = 5 * len(SECTIONS)
SYLLABLES = ["sk", "bø", "hav", "ræ", "lund", "ti", "gå", "mor", "el", "kni", "fy", "dal", "sø", "rup", "ve", "sted"]


def write_log(folder: Path, *, impressions: int = 50_000, readers: int = 2_000, days: int = 14, seed: int = 0) -> None:
    random = np.random.default_rng(seed)
    count = 300 * (days + 21) * min(readers, 2_000) // 2_000
    published = np.sort(random.uniform(START - 21 * DAY, START + days * DAY, count))
    subject = random.integers(SUBJECTS, size=count)
    appeal = random.normal(0, 0.8, count)
    # Teasers for the paywall stay on the page for weeks, and few open them.
    teaser = random.random(count) < 0.02
    preferences = 0.5 * random.normal(size=(readers, len(SECTIONS))).repeat(5, axis=1)
    preferences += 0.3 * random.normal(size=(readers, SUBJECTS))

    words = np.array(["".join(random.choice(SYLLABLES, 3)) for _ in range(3_000)])
    with (folder / "news.tsv").open("w", encoding="utf-8") as news:
        for article, about in enumerate(subject):
            title = " ".join([*random.choice(words[about::SUBJECTS], 2), *random.choice(words, 5)]).capitalize()
            print(f"N{article}", SECTIONS[about // 5], about % 5, title, "", "", "[]", "[]", sep="\t", file=news)

    activity = random.lognormal(0, 1, readers)
    old = np.flatnonzero(published < START)
    histories = []
    for reader in range(readers):
        history_utility = preferences[reader, subject[old]] + appeal[old] + random.gumbel(size=len(old))
        histories.append(
            np.sort(old[np.argsort(-history_utility)[: int(min(100 * activity[reader], 1_000, len(old) / 4))]])
        )
    shown = np.zeros((readers, count), np.int16)
    read = np.zeros((readers, count), np.bool_)

    times = np.sort(random.uniform(START, START + days * DAY, impressions)).round()
    visitors = random.choice(readers, impressions, p=activity / activity.sum())
    with (folder / "behaviors.tsv").open("w", encoding="utf-8") as log:
        for number, (at, reader) in enumerate(zip(times, visitors, strict=True)):
            hours = (at - published[published < at]) / HOUR
            placing = np.where(teaser[: len(hours)], -4.5, -2 * np.log1p(hours / 2) - hours / 48)
            size = min(5 + random.geometric(1 / 7), len(hours) - 1)
            page = np.argpartition(-placing - random.gumbel(size=len(hours)), size)[:size]
            random.shuffle(page)
            utility = appeal[page] + preferences[reader, subject[page]] - 0.5 * np.log1p(hours[page]) * ~teaser[page]
            utility -= 2.5 * teaser[page] + 0.6 * np.log1p(shown[reader, page]) + 1.5 * read[reader, page]
            click = page[(utility + random.gumbel(size=size)).argmax()]
            shown[reader, page] += 1
            read[reader, click] = True
            time = datetime.fromtimestamp(at, UTC).strftime("%m/%d/%Y %I:%M:%S %p")
            history = " ".join(f"N{article}" for article in histories[reader].tolist())
            listed = " ".join(f"N{article}-{int(article == click)}" for article in page.tolist())
            print(number, f"U{reader}", time, history, listed, sep="\t", file=log)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--impressions", type=int, default=50_000)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    write_log(arguments.folder, impressions=arguments.impressions)

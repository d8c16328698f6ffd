"""Any amount of news and talk, cut from the sentences of a few thousand real articles and posts."""

import json
import random
import re
from collections import defaultdict
from itertools import count

from services.common import clock

PUBLISHERS = 30
# What a real stream is mostly made of is small talk.
BUSY_DAY = 0.1


def rows(path):
    # Not splitlines(), which also breaks at separators that JSON leaves inside strings.
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


class Corpus:
    def __init__(self, articles, posts):
        sections = defaultdict(list)
        for row in rows(articles):
            sections[row.get("section")] += [each for each in re.split(r"(?<=\.)\s+", row["body"]) if len(each) > 60]
        self._sections = list(sections.values())
        self._chatter = [row["text"] for row in rows(posts)]

    def article(self, name):
        """The same for the same name. Its sentences share a section but no more, so articles are not one story."""
        draw = random.Random(name)
        headline, summary, *body = draw.choices(draw.choice(self._sections), k=14)
        words = headline.split()
        start = draw.randrange(max(1, len(words) - 8))
        return {
            "id": str(name),
            "url": f"https://paper{draw.randrange(PUBLISHERS)}.example/{name}",
            "title": " ".join(words[start : start + 9]),
            "summary": summary,
            "body": " ".join(body),
            "published_at": clock.iso(clock.now() - draw.uniform(0, 2 * clock.DAY)),
        }

    def posts(self, series, articles, *, quoting=BUSY_DAY):
        """Endless, and no two texts alike. A share of them quote or link to one of the first `articles`."""
        draw = random.Random(series)
        for number in count():
            text, ending = draw.choices(self._chatter, k=2)
            post = {"text": f"{text} {' '.join(ending.split()[-3:])}"}
            if draw.random() < quoting:
                article = self.article(favourite(draw, articles))
                post = {"text": f"{article['title']} {article['summary'][:80]} {ending[-20:]}"}
                post |= {"links": [article["url"]]} if draw.random() < 0.3 else {}
            yield post | {"id": f"{series}/{number}", "author": f"u{draw.randrange(100_000)}"}


def favourite(draw, among):
    """A number below `among`. As with clicks, the first tenth get about half."""
    return int(among * draw.random() ** 3)

"""Any number of articles and posts, cut from the sentences of a few thousand real articles and posts."""

import json
import random
import re
from collections import defaultdict
from itertools import count

from services.common import clock

PUBLISHERS = 30
# The share of posts that are about an article on a busy day. The rest are everyday posts.
QUOTING_SHARE = 0.1


def rows(path):
    # Not splitlines(), which also breaks at separators that JSON leaves inside strings.
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


class Corpus:
    def __init__(self, articles, posts):
        sections = defaultdict(list)
        for row in rows(articles):
            sections[row.get("section")] += [each for each in re.split(r"(?<=\.)\s+", row["body"]) if len(each) > 60]
        self._sections = list(sections.values())
        self._everyday_posts = [row["text"] for row in rows(posts)]

    def article(self, name):
        """The same for the same name. Its sentences share a section but no more, so articles are not one story."""
        rng = random.Random(name)
        headline, summary, *body = rng.choices(rng.choice(self._sections), k=14)
        words = headline.split()
        start = rng.randrange(max(1, len(words) - 8))
        return {
            "id": str(name),
            "url": f"https://paper{rng.randrange(PUBLISHERS)}.example/{name}",
            "title": " ".join(words[start : start + 9]),
            "summary": summary,
            "body": " ".join(body),
            "published_at": clock.iso(clock.now() - rng.uniform(0, 2 * clock.DAY)),
        }

    def posts(self, series, articles, *, quoting=QUOTING_SHARE):
        """Endless, and no two texts alike. A share of them quote or link to one of the first `articles`."""
        rng = random.Random(series)
        for number in count():
            text, ending = rng.choices(self._everyday_posts, k=2)
            post = {"text": f"{text} {' '.join(ending.split()[-3:])}"}
            if rng.random() < quoting:
                article = self.article(skewed_index(rng, articles))
                post = {"text": f"{article['title']} {article['summary'][:80]} {ending[-20:]}"}
                post |= {"links": [article["url"]]} if rng.random() < 0.3 else {}
            yield post | {"id": f"{series}/{number}", "author": f"u{rng.randrange(100_000)}"}


def skewed_index(rng, among):
    """A number below `among`. As with clicks, the first tenth get about half."""
    return int(among * rng.random() ** 3)

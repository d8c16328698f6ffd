"""Full-text extraction against known article bodies: python -m benchmarks.extraction PAGES_DIR

The folder holds saved pages and a `ground_truth.json` of {file: {"url", "articleBody"}}, as in
scrapinghub/article-extraction-benchmark. Nothing is fetched.
"""

import argparse
import json
import re
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import mean

import trafilatura

from services.common.errors import FormatError
from services.ingest.formats.web_pages import extract_article


def ours(document: bytes, url: str) -> str:
    try:
        return extract_article(document, url=url).body
    except FormatError:
        return ""


EXTRACTORS: dict[str, Callable[[bytes, str], str]] = {
    "Broadsheet": ours,
    "trafilatura's defaults": lambda document, url: trafilatura.extract(document, url=url) or "",
    "all the page's text": lambda document, _: trafilatura.html2txt(document),
}


def word_f1(found: str, truth: str) -> float:
    one, other = (Counter(re.findall(r"\w+", text.lower())) for text in (found, truth))
    return 2 * (one & other).total() / (one.total() + other.total())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path)
    folder = parser.parse_args().pages
    truths = json.loads((folder / "ground_truth.json").read_text(encoding="utf-8"))
    pages = [((folder / name).read_bytes(), truth["url"], truth["articleBody"]) for name, truth in truths.items()]
    print(f"{len(pages)} pages{'mean F1':>24}{'worst':>8}{'CPU ms a page':>15}")
    for name, extract in EXTRACTORS.items():
        started = time.process_time()
        texts = [extract(document, url) for document, url, _ in pages]
        spent = (time.process_time() - started) / len(pages)
        scores = [word_f1(text, truth) for text, (_, _, truth) in zip(texts, pages, strict=True)]
        print(f"{name:24}{mean(scores):8.3f}{min(scores):8.3f}{spent * 1000:15.0f}")


if __name__ == "__main__":
    main()

"""Invented articles, posts about them, and everyday posts that are about none."""

ARTICLES = [
    {
        "id": "ferry",
        "title": "Ferry runs aground off Skerrow as storm closes the harbour",
        "body": "The Skerrow ferry ran aground on a sandbank on Tuesday with ninety passengers aboard. Lifeboats took "
        "everyone ashore, and the harbour stays closed until the storm passes.",
        "categories": {"World": 1},
    },
    {
        "id": "cup",
        "title": "Okonjo hat-trick sends Marlow Rovers into the cup final",
        "body": "Striker Dele Okonjo scored three times as Marlow Rovers beat Tarn Athletic in the semi-final. "
        "It is the club's first cup final in forty years.",
        "categories": {"Sports": 1},
    },
    {
        "id": "comet",
        "title": "Astronomers find a comet with two tails beyond Jupiter",
        "body": "A telescope in the Atacama desert has photographed a comet with twin tails of dust and ice. "
        "Astronomers expect it to be visible by spring.",
        "categories": {"Science": 1},
    },
    {
        "id": "rates",
        "title": "Central bank holds interest rates as inflation cools",
        "body": "The central bank left interest rates unchanged today, saying that inflation is cooling but that it is "
        "too early to be happy. Mortgage holders had hoped for a cut before the weekend.",
        "categories": {"Economy": 1},
    },
]

ABOUT = {
    "ferry": "Lifeboats rescued the passengers after the Skerrow ferry ran aground in the storm",
    "cup": "What a hat-trick by Okonjo! Marlow Rovers are in the cup final",
    "comet": "Astronomers photographed a comet with two tails out past Jupiter",
}

EVERYDAY_POSTS = [
    "So happy it is nearly the weekend, early night today",
    "Spring cleaning again, so much dust in this house",
    "Final cup of coffee before work",
    "Ice cream with my sister, best day in years",
]


def url_of(article):
    return f"https://news.example/{article}"

import re

import pytest

from services.classifier.categories.taxonomy import default_taxonomy, parse_taxonomy
from services.common.errors import InvalidError


@pytest.mark.parametrize(
    ("section", "category"),
    [
        ("Sports", "Sports"),
        ("SPORT", "Sports"),
        ("life-and-style", "Life Style"),
        ("Art & Design", "Arts"),
        ("Technology news", "Technology"),
        ("Football | The Daily Planet", "Sports"),
        ("World > Environment", "Environment"),
        ("Sport/Curling", "Sports"),
        ("Opinion", None),
        ("News", None),
        ("/", None),
    ],
)
def test_a_section_means_a_category_however_it_is_spelled(section, category):
    assert default_taxonomy().of_section(section) == category


def test_a_name_alone_makes_a_category_in_any_script():
    taxonomy = parse_taxonomy('["Спорт"]\r\n["Ørsta og Volda"]\r\nDescription = " Lokalt "\r\n')
    assert [each.texts for each in taxonomy.items] == [["Спорт. "], ["Ørsta og Volda. Lokalt"]]
    assert taxonomy.named("СПОРТ") == "Спорт"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[Life Style]\n[Arts]", "not valid TOML: Expected ']' at the end of a table declaration (at line 1"),
        ('description = "x"\n[A]\n[B]', '"description" should be under a category\'s heading'),
        ("[A]\nexmaples = []\n[B]", "A.exmaples: Extra inputs are not permitted"),
        ('[A]\n[B]\nexamples = "one"', "B.examples: Input should be a valid list"),
        ('[A]\nsections = ["b"]\n[B]', '"B" would mean both A and B'),
        ("[A]", "at least 2 items"),
        ("", "at least 2 items"),
    ],
)
def test_a_bad_file_says_where(text, cause):
    with pytest.raises(InvalidError, match=re.escape(cause)):
        parse_taxonomy(text)


def test_a_name_matches_however_its_letters_are_encoded():
    taxonomy = parse_taxonomy('["Café life"]\n[Sports]')
    assert [taxonomy.named(name) for name in ("Cafe\u0301\u00a0life", "Ｓｐｏｒｔｓ")] == ["Café life", "Sports"]

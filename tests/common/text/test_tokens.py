import pytest

from services.common.text.tokens import content_words, is_unspaced, normalised, words_of

INDIC = {
    "hi": ("दिल्ली में बारिश, २०२६ चुनाव।", ["दिल्ली", "में", "बारिश", "२०२६", "चुनाव"]),
    "bn": ("কলকাতা শহরে বৃষ্টি, ২০২৬ নির্বাচন।", ["কলকাতা", "শহরে", "বৃষ্টি", "২০২৬", "নির্বাচন"]),
    "ta": ("சென்னை நகரில் மழை, ௨௦௨௬ தேர்தல்.", ["சென்னை", "நகரில்", "மழை", "௨௦௨௬", "தேர்தல்"]),
}


@pytest.mark.parametrize(("text", "tokens"), INDIC.values(), ids=INDIC)
def test_an_indic_word_keeps_its_vowel_signs_and_a_number_is_a_token_but_not_a_word(text, tokens):
    words = [token for token in tokens if not token.isdecimal()]
    assert normalised(text).split() == tokens
    assert words_of(text) == list(content_words(normalised(text))) == words


@pytest.mark.parametrize("zero", "0०০੦૦୦௦౦೦൦෦")
def test_the_digits_of_every_indic_script_end_a_word(zero):
    digits = "".join(chr(ord(zero) + value) for value in range(10))
    assert words_of(f"মেলা{digits}শুরু") == ["মেলা", "শুরু"]
    assert normalised(f"মেলা{digits}") == f" মেলা{digits} "


def test_a_script_without_spaces_is_cut_into_pairs_of_characters():
    assert normalised("東京で停電 NHK") == " 東 京 で 停 電 nhk "
    assert words_of("東京で停電") == list(content_words(normalised("東京で停電"))) == ["東京", "京で", "で停", "停電"]
    assert [is_unspaced(word) for word in ("東京", "ไทย", "मौसम", "nhk")] == [True, True, False, False]


@pytest.mark.parametrize("text", ["The cafe's A1 snake_case", "The café’s A1 snake_case"])
def test_words_are_the_same_with_and_without_accents(text):
    assert words_of(text) == ["the", "cafes", "snake", "case"]

import pytest

from cluereel.media.ocr import Reading
from cluereel.media.wording import Wording, same_words, wording


def read(*texts):
    return [Reading(text, 0.99, len(text) / 2) for text in texts]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (read("and then the wall came down"), Wording.SENTENCE),
        (read("Thanks, Maria."), Wording.SENTENCE),
        (read("This Is How We Do It"), Wording.SENTENCE),
        (read("THEYCHECKTHENETSEVERYMORNING"), Wording.SENTENCE),
        (read("你确定吗"), Wording.SENTENCE),
        (read("He paid 40 dollars for it."), Wording.SENTENCE),
        ([Reading(",", 0.98, 11)], Wording.SENTENCE),  # All that is read of a long Cyrillic line.
        ([Reading("", 0.95, 3)], Wording.TERSE),
        (read("olive oil"), Wording.TERSE),
        (read("Dr. Priya Raman", "marine biologist at the institute"), Wording.LABEL),
        (read("Head of Research"), Wording.LABEL),
        (read("REC 01:00:04:03"), Wording.LABEL),
    ],
)
def test_wording(lines, expected):
    assert wording(lines) is expected


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Enemies remaining: 12", "Enemies remaining: 7", True),
        ("stock footage preview", "stock footge previ", True),
        ("Where did you put the keys?", "I never said that", False),
        (",", ",", False),
    ],
)
def test_same_words(first, second, same):
    assert same_words(read(first), read(second)) == same

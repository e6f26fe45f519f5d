import pytest

from cluereel.text.choices import read_choice

OPTIONS = ["A man is cooking", "The dog barks twice", "She leaves", "No"]


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("B", "B"),
        (" (c). ", "C"),
        ("**D**", "D"),
        ("Answer: b", "B"),
        ("B. The dog barks twice", "B"),
        ("C) Not the dog: she leaves.", "C"),
        ("A man is cooking, so the answer is C", "C"),
        ("The answer is A because a man is cooking.", "A"),
        ("The answer is a man is cooking.", "A"),
        ("The answer is A dog, I think", None),
        ("Option A is wrong. The correct option is (B).", "B"),
        ("At first the answer is A. On reflection, the final answer is D.", "D"),
        ("A. no\nB. no\nC. yes\nSo C is correct.", "C"),
        ("<think>The answer is A.</think><answer>B</answer>", "B"),
        (r"$\boxed{\text{C}}$", "C"),
        ('{"answer": "B"}', "B"),
        ("I’d go with D.", "D"),
        ("I think it is (B), since it barks.", "B"),
        ("Clearly the dog barks twice here.", "B"),
        ("答案是C。", "C"),
        ("no.", "D"),
        ("Cannot determine", None),
        ("Based on the clip, I cannot answer.", None),
        ("A dog runs.", None),
        ("No idea", None),
        ("The answer is not A.", None),
        ("The answer is A or B.", None),
        ("A, B", None),
        ("A. A man is cooking\nB. The dog barks twice", None),
        ("It is not true that she leaves.", None),
        ("D.C. is the city shown.", None),
        ("E", None),
        ("", None),
    ],
)
def test_replies(reply, letter):
    assert read_choice(reply, OPTIONS) == (letter and "ABCD".index(letter))


def test_cannot_determine_counts_where_it_is_an_option():
    assert read_choice("Cannot determine", ["Cannot determine.", "Red", "Blue"]) == 0


def test_options_that_differ_only_in_order_are_told_apart():
    assert read_choice("(2) → (1) → (3)", ["(1) → (2) → (3)", "(2) → (1) → (3)"]) == 1

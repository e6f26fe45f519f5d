import random
from collections import Counter

import pytest

from benchmarks.balance import made_up_items
from cluereel.corpus.dataset.balance import answer_positions, extreme_credit, tell_credits, tell_surplus
from cluereel.schemas.verdict import Verdict
from tests.corpus.rows import as_rows, duplicates


def share(items, extreme):
    return sum(extreme_credit(item.options, item.answer_index, extreme) for item in items) / len(items)


def balanced(items):
    dropped = tell_surplus(as_rows(items))
    return [item for item in items if item.id not in dropped]


def test_ties_share_credit():
    assert extreme_credit(["aa", "bb", "c", "d"], 1, max) == 0.5
    assert extreme_credit(["aa", "bb", "c", "d"], 1, min) == 0


@pytest.mark.parametrize("longest", [0.15, 0.25, 0.4, 0.6])
def test_length_ends_near_chance_and_no_more_is_dropped_than_that_needs(longest):
    items = made_up_items(2200, longest)
    kept = balanced(items)
    assert len(kept) >= 1000
    assert abs(share(kept, max) - 0.25) <= 0.03 and share(kept, min) <= 0.28
    before = share(items, max)
    assert len(kept) >= len(items) * min((1 - before) / 0.75, before / 0.25) - 25


def test_the_task_with_the_bias_bears_the_loss():
    fair, biased = made_up_items(1000, 0.25, task="fair"), made_up_items(1000, 0.6, task="biased")
    kept = balanced(fair + biased)
    assert sum(item.task == "fair" for item in kept) >= 950


def test_a_handful_is_left_alone_and_a_set_is_never_emptied():
    assert not tell_surplus(as_rows(made_up_items(4, 1)))
    assert len(balanced(made_up_items(50, 1))) == 4
    assert len(balanced(made_up_items(1000, 0))) >= 850


def test_positions_are_even_in_each_task_whatever_the_order():
    items = [item for task in "abc" for item in made_up_items(101, 0.5, task=task)]
    positions = answer_positions(as_rows(items))
    for tasks in ("a", "b", "c", "abc"):
        counts = Counter(positions[item.id] for item in items if item.task in tasks)
        assert len(counts) == 4 and max(counts.values()) - min(counts.values()) <= 1
    shuffled = random.Random(0).sample(items, len(items))
    assert (answer_positions(as_rows(shuffled)), tell_surplus(as_rows(shuffled))) == (
        positions,
        tell_surplus(as_rows(items)),
    )


def test_reworded_copies_are_found_whatever_the_order():
    items = made_up_items(500, 0.25)
    copies = [i.model_copy(update={"id": f"z{i.id}", "question": f"Tell: {i.question}"}) for i in items[:100]]
    found = duplicates(items + copies)
    assert found == {copy.id: copy.id[1:] for copy in copies} == duplicates(copies + items[::-1])
    assert duplicates(items + copies, keep_first={copies[0].id})[items[0].id] == copies[0].id


def test_one_wording_is_no_duplicate_with_another_answer_or_moment():
    first, second = made_up_items(2, 0.25)
    same = [first.model_copy(update={"id": f"z{n}"}) for n in range(30)]
    other_answer = second.model_copy(update={"question": first.question})
    later = first.model_copy(update={"id": "later", "query_s": 9.0})
    assert duplicates([first, other_answer, later, *same]) == {copy.id: first.id for copy in same}


def with_tells(count, typical, echo, both=True):
    """Options of one length. In those shares, the right one is the most typical, or echoes the question."""
    items, draws = made_up_items(count, 0.25), random.Random(1)
    for item in items:
        options = [[f"{letter}{n}x" for n in range(4)] for letter in "abcd"]
        luck = draws.random()
        central = 0 if luck < typical else draws.randrange(1, 4)
        for n, other in enumerate(sorted({0, 1, 2, 3} - {central})):
            options[other][0] = options[central][n]
        echoing = 0 if (luck if both else draws.random()) < echo else draws.randrange(1, 4)
        item.question += f" {options[echoing][3]}"
        item.options = [" ".join(words) for words in options]
        item.answer = item.options[0]
    return items


def scores(items):
    credits = [tell_credits(item.question, item.options, item.answer_index) for item in items]
    return [sum(column) / len(items) for column in zip(*credits, strict=True)]


@pytest.mark.parametrize(
    ("typical", "echo"), [(0.25, 0.25), (0.5, 0.25), (0.25, 0.45), (0.5, 0.5), (0.17, 0.25)]
)
def test_wording_ends_near_chance_and_one_item_mends_two_tells(typical, echo):
    items = with_tells(3000, typical, echo)
    kept = balanced(items)
    assert all(abs(score - 0.25) <= 0.03 for score in scores(kept))
    *_, echoed, central = scores(items)
    assert len(kept) >= len(items) * min((1 - max(echoed, central)) / 0.75, central / 0.25) - 60


def test_a_second_balancing_drops_the_same_and_never_what_was_exported():
    items = with_tells(1500, 0.45, 0.4, both=False)
    dropped = tell_surplus(as_rows(items[:1000]))
    exported = {item.id for item in items[:1000]} - dropped.keys()
    assert dropped and tell_surplus(as_rows(items[:1000]), exported) == dropped
    later = tell_surplus(as_rows(items), exported)
    assert exported.isdisjoint(later)
    assert max(scores([item for item in items if item.id not in later])) <= 0.28


def test_items_of_the_old_gate_face_no_new_tell_and_reviewed_ones_go_last():
    items = with_tells(400, 0.6, 0.6)
    reviewed = {item.id for item in items[:60]}
    assert (dropped := tell_surplus(as_rows(items), dear=reviewed)) and reviewed.isdisjoint(dropped)
    for item in items:
        item.checks = [Verdict(check="blind", outcome="pass", proof={"looks": 2})]
    assert not tell_surplus(as_rows(items))


@pytest.mark.parametrize(("added", "is_copy"), [(0, True), (2, True), (3, False)])
def test_a_question_at_the_threshold_is_a_copy_and_one_past_it_is_not(added, is_copy):
    for item in made_up_items(30, 0.25):
        words = [f"{item.id}x{n}" for n in range(8 + added)]
        item.question = " ".join(words[:8])
        other = item.model_copy(update={"id": "z", "question": " ".join(words)})
        assert duplicates([item, other]) == ({"z": item.id} if is_copy else {})

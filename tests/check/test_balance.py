import random
from collections import Counter

import pytest

from benchmarks.balance import made_up_items
from cluereel.corpus.dataset.balance import answer_positions, extreme_credit, length_surplus, with_answer_at
from cluereel.corpus.dataset.duplicates import find_duplicates


def share(items, extreme):
    return sum(extreme_credit(item.options, item.answer_index, extreme) for item in items) / len(items)


def balanced(items):
    dropped = length_surplus(items)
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
    assert not length_surplus(made_up_items(4, 1))
    assert len(balanced(made_up_items(50, 1))) == 4
    assert len(balanced(made_up_items(1000, 0))) >= 850


def test_positions_are_even_in_each_task_whatever_the_order():
    items = [item for task in "abc" for item in made_up_items(101, 0.5, task=task)]
    positions = answer_positions(items)
    for tasks in ("a", "b", "c", "abc"):
        counts = Counter(positions[item.id] for item in items if item.task in tasks)
        assert len(counts) == 4 and max(counts.values()) - min(counts.values()) <= 1
    shuffled = random.Random(0).sample(items, len(items))
    assert (answer_positions(shuffled), length_surplus(shuffled)) == (positions, length_surplus(items))
    moved = with_answer_at(items[0], 2)
    assert moved.options[moved.answer_index] == moved.options[2] == items[0].answer
    assert (moved.id, sorted(moved.options)) == (items[0].id, sorted(items[0].options))


def test_reworded_copies_are_found_whatever_the_order():
    items = made_up_items(500, 0.25)
    copies = [i.model_copy(update={"id": f"z{i.id}", "question": f"Tell: {i.question}"}) for i in items[:100]]
    found = find_duplicates(items + copies, 0.8)
    assert found == {copy.id: copy.id[1:] for copy in copies} == find_duplicates(copies + items[::-1], 0.8)
    assert find_duplicates(items + copies, 0.8, keep_first={copies[0].id})[items[0].id] == copies[0].id


def test_one_wording_is_no_duplicate_with_another_answer_or_moment():
    first, second = made_up_items(2, 0.25)
    same = [first.model_copy(update={"id": f"z{n}"}) for n in range(30)]
    other_answer = second.model_copy(update={"question": first.question})
    later = first.model_copy(update={"id": "later", "query_s": 9.0})
    assert find_duplicates([first, other_answer, later, *same], 0.8) == {copy.id: first.id for copy in same}

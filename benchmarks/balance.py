"""What balancing an export costs, in items and in time, when the writer favours a long right option.

python -m benchmarks.balance
"""

import random
import time
from collections import Counter

from cluereel.corpus.dataset.balance import answer_positions, extreme_credit, tell_surplus
from cluereel.schemas.questions import Item
from tests.corpus.rows import as_rows, duplicates


def made_up_items(count, longest, task="comparison"):
    """The right option is always A, and the longest in a share `longest` of the items."""
    rng = random.Random(task)

    def words(number):
        return " ".join(f"w{word}" for word in rng.choices(range(1000, 4000), k=number))

    items = []
    for number in range(count):
        options = [words(length) for length in range(4, 8)]
        answer = options.pop(3 if rng.random() < longest else rng.randrange(3))
        items.append(
            Item(
                id=f"{task}{number}",
                video_id=f"v{number // 20}",
                task=task,
                format="mcq",
                question=f"What appears on screen when someone says {words(8)}?",
                answer=answer,
                options=[answer, *options],
                answer_index=0,
            )
        )
    return items


def main():
    print("| Items | Longest right before | Kept | Longest | Shortest | Best position | CPU s |")
    print("|---" * 7 + "|")
    for count, longest in [(1000, 0.25), (1300, 0.4), (2600, 0.7), (100_000, 0.4)]:
        items = made_up_items(count, longest)
        started_s = time.process_time()
        dropped = tell_surplus(rows := as_rows(items))
        kept = [item for item in items if item.id not in dropped]
        best = max(Counter(answer_positions(r for r in rows if r.id not in dropped).values()).values()) / len(
            kept
        )
        spent_s = time.process_time() - started_s
        shares = [sum(extreme_credit(i.options, 0, pick) for i in kept) / len(kept) for pick in (max, min)]
        cells = [f"{count:,}", f"{longest:.0%}", f"{len(kept):,}", *(f"{s:.1%}" for s in (*shares, best))]
        print("|", " | ".join(cells), f"| {spent_s:.1f} |")
    copies = [
        i.model_copy(update={"id": f"z{i.id}", "question": f"Tell: {i.question}"}) for i in items[:5000]
    ]
    started_s = time.process_time()
    found = duplicates(items + copies)
    right = sum(copy.id in found for copy in copies)
    print(f"\nDuplicates: {right:,} of {len(copies):,} reworded copies found among {len(items):,} items,")
    print(f"{len(found) - right} others flagged, in {time.process_time() - started_s:.1f} CPU seconds.")


if __name__ == "__main__":
    main()

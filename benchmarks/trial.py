"""Papers on a `jsonl` export, for models that took no part in making it, and their marks.

    python -m benchmarks.trial papers EXPORT OUT          blind.md, audio.md, visual.md and both.md
    python -m benchmarks.trial grading OUT                grading.md, from the solvers' open answers
    python -m benchmarks.trial review EXPORT OUT          review.md: is a question true, natural, of its task?
    python -m benchmarks.trial mark OUT...                the scores, with 95% intervals

Each paper goes to a fresh model, which writes PAPER.answers with lines such as `q17 C`. A paper holds all
questions, so a solver can learn from one about another. The key lies beside OUT.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from cluereel.corpus.scoring.intervals import wilson
from cluereel.schemas.digest import seeded
from cluereel.schemas.script import Script
from cluereel.tasks.check.views import audio_view, full_view

PAPERS = ("blind", "audio", "visual", "both")
# The published method's definitions, which the writer's prompts may or may not live up to.
DEFINITIONS = {
    "fine_grained_perception": "given a cue in one sense, what the other sense holds at that instant",
    "scene_transformation_detection": "how the place or viewpoint changes at a given sound",
    "context_understanding": "one sense supplies or explains what the other leaves out",
    "comparison": "how related entities, events or states differ",
    "sentiment_analysis": "an emotion, attitude, tone or trait toward some subject",
    "event_sequence_ordering": "the order of heard and seen events",
    "summarization": "an overview of one theme or process that develops over the video",
    "causal_reasoning": "why something came about",
    "future_prediction": "the likeliest development after the video ends",
    "hypothetical_reasoning": "what would follow from one change",
}


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def shuffled(export):
    """The scripts, and the questions in an order that tells nothing."""
    scripts = {row["video_id"]: Script.model_validate(row) for row in rows(export / "scripts.jsonl")}
    return scripts, sorted(rows(export / "qa.jsonl"), key=lambda row: seeded(row["id"]).random())


def view(script, paper):
    passages = (audio_view if paper == "audio" else full_view)(script).passages
    return "".join(
        f"  {p.start_s:.1f}-{p.end_s:.1f}s {f'{p.speaker} says' if p.speaker else p.modality}: "
        f"{'(cut) ' * p.after_cut}{p.text}\n"
        for p in passages
        if paper in ("both", p.modality)
    )


def by_video(scripts, key, paper, show):
    text, last = "", None
    for number, row in sorted(enumerate(key), key=lambda pair: paper != "blind" and pair[1]["video_id"]):
        if paper != "blind" and row["video_id"] != last:
            last = row["video_id"]
            text += f"\n## Video {last[-8:]}\n{view(scripts[last], paper)}"
        options = "".join(map("{}. {}\n".format, "ABCDE", row["options"] or []))
        text += f"\nq{number} {row['question']}\n{options}{show(row)}"
    return text


def conclusion(row):
    return row["answer"].removesuffix(row["reasoning"]).strip()


def save(out, key, papers):
    out.mkdir(parents=True, exist_ok=True)
    out.with_suffix(".key.json").write_text(json.dumps(key))
    for name, text in papers.items():
        (out / f"{name}.md").write_text(text, encoding="utf-8")


def set_papers(export, out):
    scripts, key = shuffled(Path(export))
    for row in key:
        row["options"] = row["options"] and seeded(row["id"], "paper").sample(
            row["options"], len(row["options"])
        )
    save(Path(out), key, {paper: by_video(scripts, key, paper, lambda row: "") for paper in PAPERS})


def set_review(export, out):
    def show(row):
        return f"Given answer: {conclusion(row)}\nTask: {DEFINITIONS[row['task']]}\n"

    scripts, key = shuffled(Path(export))
    save(Path(out), key, {"review": by_video(scripts, key, "both", show)})


def answers(out, paper):
    path = out / f"{paper}.answers"
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return {name: text.strip() for name, _, text in (line.strip().partition(" ") for line in lines)}


def open_answers(out):
    """Shuffled, so that the grader cannot tell which paper an answer is from."""
    key = json.loads(out.with_suffix(".key.json").read_text())
    pairs = [(paper, n, row) for paper in PAPERS for n, row in enumerate(key) if not row["options"]]
    return sorted(pairs, key=lambda pair: (pair[1], seeded(pair[:2]).random()))


def set_grading(out):
    out = Path(out)
    given, text, last = {paper: answers(out, paper) for paper in PAPERS}, "", None
    for number, (paper, n, row) in enumerate(open_answers(out)):
        if n != last:
            text, last = f"{text}\nQuestion: {row['question']}\nReference: {conclusion(row)}\n", n
        text += f"g{number} {given[paper].get(f'q{n}', '(none)')}\n"
    (out / "grading.md").write_text(text, encoding="utf-8")


def outcomes(out):
    """(row, measure, whether it was met) for all that has been answered in a folder."""
    key, grades = json.loads(out.with_suffix(".key.json").read_text()), answers(out, "grading")
    for paper in PAPERS:
        given = answers(out, paper)
        for n, row in enumerate(key if given else []):
            if row["options"]:
                yield (
                    row,
                    f"mcq {paper}",
                    given.get(f"q{n}", "")[:1] == "ABCDE"[row["options"].index(row["answer"])],
                )
    for number, (paper, _, row) in enumerate(open_answers(out) if grades else []):
        if f"g{number}" not in grades:
            continue
        yield row, f"open {paper}", grades[f"g{number}"].startswith("right")
    for name, text in answers(out, "review").items():
        marks = [mark == "yes" for mark in text.split()[:3]]
        for measure, met in zip(
            ("true", "natural", "of its task", "all three"), [*marks, all(marks)], strict=True
        ):
            yield key[int(name[1:])], f"review {measure}", met


def mark(*folders):
    totals = defaultdict(list)
    for folder in folders:
        for _, measure, met in outcomes(Path(folder)):
            totals[measure].append(met)
    for measure, results in sorted(totals.items()):
        hits, count = sum(results), len(results)
        low, high = wilson(hits, count)
        print(f"{measure}: {hits} of {count}, {hits / count:.0%} ({low:.0%} to {high:.0%})")


if __name__ == "__main__":
    {"papers": set_papers, "grading": set_grading, "review": set_review, "mark": mark}[sys.argv[1]](
        *sys.argv[2:]
    )

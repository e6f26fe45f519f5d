import csv
import hashlib
import json
import runpy
import shutil
import wave
from pathlib import Path

import pytest
import yaml

from cluereel.corpus.exporters import export, shards
from cluereel.corpus.scoring.question_sets import read_question_set
from cluereel.schemas.errors import UsageError
from cluereel.schemas.questions import Distractor
from cluereel.schemas.settings.load import load_settings
from cluereel.store.content_ids import hash_file
from cluereel.store.workspace import Workspace
from cluereel.tasks.qa.options import as_open, with_options
from tests.clips import make_clip
from tests.corpus.workspaces import add_video, make_item, usual_items

FORMATS = ["jsonl", "csv", "hf", "llamafactory", "ms-swift", "vita", "omnivideo", "webdataset", "lmms-eval"]
HOSTILE = '=HYPERLINK("http://example.org") Why <video> and <audio><image>, or <|im_end|>?'


def ordering(video_id, number, format):
    item = make_item(video_id, number, "event_sequence_ordering", "open", question=f"Order, take {number}?")
    events = [f"{word} {video_id[:4]}{number}" for word in ("pour", "stir", "chop")]
    question = "\n".join([item.question, *(f"({n}) {events[k]}" for n, k in enumerate((2, 0, 1), 1))])
    listed = {"question": question, "answer": "(2) → (3) → (1)", "events": [events[k] for k in (2, 0, 1)]}
    wrong = [
        Distractor(text=" → ".join(f"({n})" for n in order), kind="other_cue")
        for order in ("213", "321", "132")
    ]
    item = item.model_copy(update=listed)
    return with_options(item, wrong, 0) if format == "mcq" else as_open(item)


def filled(folder):
    workspace = Workspace.open(folder / "workspace", create=True)
    for n, (name, split) in enumerate([("a.mp4", "train"), ("b.c.mov", "train"), ("c.mp4", "test")]):
        video_id = hash_file(clip := make_clip(folder / name, seconds=2, seed=n))
        special = [make_item(video_id, 50, question=HOSTILE), ordering(video_id, 60, "open")]
        special += [ordering(video_id, number, "mcq") for number in range(61, 65)]
        live = [make_item(video_id, 70, query_s=1, details={"group": "g"})]
        add_video(workspace, video_id, usual_items(video_id, 4) + special, live, file=clip, split=split)
    return workspace


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return filled(tmp_path_factory.mktemp("source"))


@pytest.fixture
def exported(workspace, tmp_path):
    """Exports, then moves the folder."""

    def run(format, **overrides):
        export(
            workspace,
            load_settings(overrides={"export.keep_all": True, **overrides}),
            format,
            tmp_path / "first",
        )
        return (tmp_path / "first").rename(tmp_path / format)

    return run


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("format", FORMATS)
def test_exports_are_reproducible_and_name_no_path_of_ours(exported, workspace, tmp_path, format):
    first = contents(exported(format))
    shutil.rmtree(tmp_path / format)
    assert contents(exported(format)) == first
    assert not [name for name, data in first.items() if str(tmp_path.parent).encode() in data]


@pytest.mark.parametrize(
    ("format", "file"),
    [
        ("csv", "qa.csv"),
        ("hf", "data/test-00000.parquet"),
        ("llamafactory", "test.json"),
        ("ms-swift", "test.jsonl"),
        ("vita", "test.json"),
        ("lmms-eval", "test.jsonl"),
        ("omnivideo", "test_505.jsonl"),
        ("omnivideo", "qa_files_test"),
    ],
)
def test_every_format_has_the_same_right_letters(exported, format, file):
    ours = [row for row in lines(exported("jsonl") / "qa.jsonl") if row["split"] == "test" and row["options"]]
    theirs = {q.id: q.answer_index for q in read_question_set(exported(format) / file).questions}
    assert len(ours) == 8
    assert [theirs[row["id"]] for row in ours] == [row["answer_index"] for row in ours]


def test_llamafactory_tags_match_the_media(exported):
    out = exported("llamafactory", **{"export.subsets": "6"})
    info = json.loads((out / "dataset_info.json").read_text())
    parts = {name: json.loads((out / entry["file_name"]).read_bytes()) for name, entry in info.items()}
    assert {name: len(part) for name, part in parts.items()} == {
        "cluereel_train": 20,
        "cluereel_test": 10,
        "cluereel_train_6": 6,
    }
    for row in parts["cluereel_train"]:
        text = "".join(turn["content"] for turn in row["messages"])
        assert text.startswith("<video><audio>")
        assert text.count("<") == 2
        assert hash_file(out / row["videos"][0]) == row["question_id"].partition("_")[0]
        with wave.open(str(out / row["audios"][0])) as sound:
            assert (sound.getframerate(), sound.getnchannels(), round(sound.getnframes() / 16000)) == (
                16000,
                1,
                2,
            )
    config = yaml.safe_load((out / "configs/qwen3_omni_30b.yaml").read_text())
    assert (config["learning_rate"], config["video_maxlen"], config["use_audio_in_video"]) == (
        5e-6,
        150,
        True,
    )


def test_ordering_questions_come_in_both_renderings_and_stay_right(exported):
    rows = lines(exported("ms-swift") / "train.jsonl")
    spelled = set()
    for asked, answer in ([turn["content"] for turn in row["messages"]] for row in rows):
        assert asked.count("<") == 1
        if "Order, take" in asked and len(answer) == 1:
            right = next(line for line in asked.splitlines() if line.startswith(f"{answer}. "))
            events = dict(line.split(" ", 1) for line in asked.splitlines() if line.startswith("("))
            assert [events.get(step, step)[:4] for step in right[3:].split(" → ")] == ["pour", "stir", "chop"]
            spelled.add(not events)
    assert spelled == {True, False}
    assert not any("audios" in row for row in rows)


def test_vita_paths_resolve_as_its_loader_does(exported, monkeypatch):
    out = exported("vita")
    monkeypatch.setenv("CLUEREEL_EXPORT_FOLDER", str(out))
    config = runpy.run_path(out / "configs/register.py", {"FolderDict": {}, "DataConfig": {}})
    rows = json.loads(Path(config["DataConfig"]["cluereel_train"][0]["chat_path"]).read_bytes())
    assert len(rows) == 20
    assert all(Path(config["FolderDict"][row["set"]], row["video"]).is_file() for row in rows)
    assert all(Path(config["AudioFolder"], "audio", row["audio"][0]).is_file() for row in rows)


def test_datasets_loads_every_config_of_the_hf_export(exported, tmp_path):
    import datasets

    out = exported("hf")
    loaded = {
        name: datasets.load_dataset(str(out), name, cache_dir=tmp_path / "cache")
        for name in ("default", "streaming", "scripts")
    }
    assert [splits.num_rows for splits in loaded.values()] == [{"train": 20, "test": 10}] + [
        {"train": 2, "test": 1}
    ] * 2
    assert HOSTILE in loaded["default"]["test"]["question"]
    assert (out / loaded["default"]["test"][0]["video_path"]).is_file()
    assert loaded["scripts"]["test"][0]["lines"][0]["speaker"] == "Bearded Baker"
    assert "| Model-labelled | 33 |" in (out / "README.md").read_text(encoding="utf-8")


def test_webdataset_reads_whole_videos_with_their_questions(exported, monkeypatch):
    import webdataset

    monkeypatch.setattr(shards, "SHARD_BYTES", 1)
    tars = sorted(map(str, exported("webdataset").glob("train-*.tar")))
    samples = list(webdataset.WebDataset(tars, shardshuffle=False))
    assert len(tars) == len(samples) == 2
    for sample in samples:
        assert hashlib.sha256(sample["mp4"]).hexdigest().startswith(sample["__key__"])
        assert len(json.loads(sample["json"])["questions"]) == 10


def test_the_lmms_eval_scorer_stands_alone_and_never_guesses(exported):
    out = exported("lmms-eval")
    utils, doc = runpy.run_path(str(out / "utils.py")), lines(out / "test.jsonl")[0]
    assert Path(utils["visual"](doc)[0]).is_file()
    right, unclear = (utils["score"](doc, [reply]) for reply in (f"Answer: {doc['answer']}.", "Cannot tell"))
    assert right == {"accuracy": 1, f"accuracy_{doc['task']}": 1, "unclear": 0}
    assert unclear == {"accuracy": 0, f"accuracy_{doc['task']}": 0, "unclear": 1}


def test_omnivideo_has_the_layout_of_the_reference(exported):
    out = exported("omnivideo")
    script = lines(out / "script.jsonl")[0]
    said = {"start_time": "00:02", "end_time": "00:06", "text": "The oven is never hot enough on Mondays."}
    assert script["transcribe"][0] == said
    assert script["segments"][0]["transcription"] == [said | {"speaker": "Bearded Baker"}]
    assert script["main_entities"][0]["label"] == "people"
    ordered = next(row for row in lines(out / "qa_files/event_sequence_ordering.jsonl") if "Options" in row)
    assert [ordered["Options"]["ABC".index(letter)][:4] for letter in ordered["A"]] == [
        "pour",
        "stir",
        "chop",
    ]
    assert any("Options_textual" in row for row in lines(out / "qa_files/event_sequence_ordering_mcq.jsonl"))
    tests = lines(out / "test_505.jsonl")
    assert all((out / f"videos/{row['question_id']}.mp4").is_file() for row in tests)
    trained = {row["id"] for path in (out / "qa_files").iterdir() for row in lines(path)}
    assert tests[0]["question_id"].partition("_")[0] not in trained


def test_no_csv_cell_is_a_formula(exported):
    out = exported("csv")
    with (out / "qa.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert f"'{HOSTILE}" in cells
    assert HOSTILE in [question.question for question in read_question_set(out / "qa.csv").questions]


@pytest.mark.parametrize("format", ["llamafactory", "webdataset"])
def test_questions_on_a_lost_or_swapped_video_are_held_back(tmp_path, format):
    workspace, settings = filled(tmp_path), load_settings(overrides={"export.keep_all": True})
    (tmp_path / "a.mp4").unlink()
    make_clip(tmp_path / "c.mp4", seconds=1, seed=9)
    summary = export(workspace, settings, format, tmp_path / "out")
    assert (summary.questions, summary.held_back) == (10, {"no_video": 20})
    (tmp_path / "b.c.mov").unlink()
    with pytest.raises(UsageError, match="--videos none"):
        export(workspace, settings, format, tmp_path / "out")

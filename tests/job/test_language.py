"""`qa.language`, from the setting to the exports."""

import json
import re
from pathlib import Path

import pytest

from cluereel.corpus.scoring.predictions import mark
from cluereel.prompts.loader import Prompts
from cluereel.prompts.phrases import load_phrases
from cluereel.prompts.task_types import load_task_types
from cluereel.schemas.errors import UsageError
from cluereel.schemas.evaluation import Question
from cluereel.schemas.questions import Evidence, Item
from cluereel.schemas.script import Entity, Line
from cluereel.schemas.settings.checks import CheckSettings
from cluereel.schemas.settings.load import load_settings
from cluereel.schemas.settings.qa import QaSettings
from cluereel.schemas.writing import Brief, Family
from cluereel.store.workspace import Workspace
from cluereel.tasks.check.rules import all_rules
from cluereel.tasks.filter.speech import detected_language
from cluereel.tasks.qa.families import items_of, tidied
from cluereel.tasks.qa.timing import occurrences
from cluereel.tasks.script.anchoring import ids_in, named_in
from cluereel.tasks.setup.start import require_usable
from cluereel.tasks.stream.privacy import private_detail
from cluereel.tasks.stream.recipes import make
from tests.clips import make_clip
from tests.corpus.rows import duplicates
from tests.corpus.workspaces import add_video, make_item
from tests.factories import make_script, open_job
from tests.shared import SAMPLE
from tests.standin.faults import Faults
from tests.stream.support import imported, streamed

SHIPPED = sorted(path.stem for path in (Prompts().folders[-1] / "languages").glob("*.toml"))
LABELS = """video,start,end,text
茶,5,15,把水烧开。
茶,20,30,把茶叶放进壶里
茶,35,45,往杯子里倒茶
茶,50,60,擦干桌面
"""


def language(text):
    return load_settings(overrides={"qa.language": text}).qa.language


def rows(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


@pytest.fixture
def asked(monkeypatch):
    """The schema's title and the text of each request that the stand-in gets."""
    seen, usual = [], Faults.for_prompt
    monkeypatch.setattr(
        Faults, "for_prompt", lambda self, p: seen.append((p.title, p.text)) or usual(self, p)
    )
    return seen


def test_a_language_is_named_as_people_name_it():
    spellings = {"ZH": "zh", "zh_tw": "zh-TW", "zh-hant": "zh-Hant", "spa": "es", "Spanish": "es", "iw": "he"}
    spellings |= {" pt-br ": "pt-BR", "English": "en", "eng": "en", "Source": "source", "yue": "yue"}
    assert {text: language(text) for text in spellings} == spellings
    for text in ("cn", "jp", "und", "", "zh-XY", "../zh"):
        with pytest.raises(UsageError, match=r"qa\.language"):
            language(text)
    source = QaSettings(language="source")
    assert [*map(source.language_for, ("ja", "en-us", None, "?"))] == ["ja", "en", "en", "en"]


def test_chinese_is_not_taken_for_korean():
    assert detected_language("把水烧开。把茶叶放进壶里，往杯子里倒茶，擦干桌面") == "zh"
    assert detected_language("물을 끓이고 찻잎을 주전자에 넣은 다음 잔에 따른다") == "ko"


def test_local_models_are_not_asked_for_another_language():
    with pytest.raises(UsageError, match="only English"):
        require_usable(load_settings(overrides={"qa.language": "zh", "models.preset": "local"}))


@pytest.mark.slow
@pytest.mark.usefixtures("prefect_server")
def test_a_video_is_described_and_asked_about_in_its_own_language(standin, asked, cluereel):
    standin.inject(lambda reply: reply | {"language": "es"}, times=None, when="TranscriptReply")
    recipes = ("--set", "stream.recipes=streamingbench")
    cluereel("run", SAMPLE, "--set", "qa.language=source", "--set", "checks.media_share=0", *recipes)
    told = {title for title, text in asked if "Write in Spanish" in text}
    assert told >= {"SoundsReply", "EntitiesReply", "SpeakersReply", "VisualsReply", "SummaryReply"}
    assert told >= {"FamiliesReply", "StreamDraftsReply", "FrameCaptionsReply"}
    assert not told & {"TranscriptReply", "AnswersReply"}
    cluereel("export", "--out", "out")
    assert {row["language"] for name in ("qa", "streaming") for row in rows(f"out/{name}.jsonl")} == {"es"}

    paid = len(asked)
    cluereel("recheck", "--set", "qa.language=en")
    assert "FrameCaptionsReply" not in {title for title, _ in asked[paid:]}


async def test_english_requests_say_nothing_of_language(tmp_path, standin):
    settings = {"models.preset": "gemini", "stream.recipes": "ovo-bench"}
    async with open_job(tmp_path, settings) as job:
        await make(job, make_script())
    paid = standin.totals().requests
    async with open_job(tmp_path, settings | {"qa.language": "source"}) as job:
        await make(job, make_script())
    assert standin.totals().requests == paid > 0


def test_code_builds_chinese_answers_as_chinese_is_written():
    script = make_script()
    for line, text in zip(script.lines, ("其实是烤箱不够热", "把留给客人的那个给我"), strict=False):
        line.text = text
    members = [
        {"cue_id": "L1", "at": ["V1"], "cue": "“其实”", "answer": "A、在揉面团（V1）"},
        {"cue_id": "L2", "at": ["V2"], "cue": "「主人」", "answer": "在拿蓝色的罐子"},
    ]
    members = [member | {"elsewhere": [], "reasoning": "画面里看得到。"} for member in members]
    family = Family(brief="Q1", link="while", question="他说｛cue｝时在做什么？", events=[], members=members)
    brief = Brief(task=load_task_types()["fine_grained_perception"])
    first, misquoted = items_of(script, brief, tidied(script, brief, family), QaSettings(language="zh"))
    assert (first.question, first.answer) == ("他说“其实”时在做什么？", "在揉面团。画面里看得到。")
    assert (first.state, first.language, first.conclusion) == ("draft", "zh", "在揉面团。")
    assert "does not quote" in misquoted.checks[0].reason


def test_words_ids_and_names_are_found_without_spaces_and_in_other_cases():
    line = Line(id="L1", start_s=0, end_s=8, text="我们明天下午再说")
    assert [(span.start_s, span.end_s) for span in occurrences(line, "天下")] == [(3, 5)]
    assert ids_in("见L2和V3、S4") == ["L2", "V3", "S4"]
    cast = [Entity(id="E1", name="Рыжая девочка", kind="person", description="")]
    assert named_in("Он смотрит на рыжую девочку.", cast, "ru") == ["E1"]


@pytest.mark.parametrize(
    ("code", "question", "options", "check"),
    [
        ("zh", "他在第12秒拿着什么？", None, "text"),
        ("zh", "他在01:23时拿着什么？", None, "text"),
        ("zh", "他说L3时拿着什么？", None, "text"),
        ("zh", "根据脚本，他拿着什么？", None, "text"),
        ("es", "¿Qué sostiene en el segundo 12?", None, "text"),
        ("zh", "他拿着什么？", ["蓝罐子", "木勺子", "胶带卷", "以上都对"], "options"),
        ("zh", "他拿着什么？", ["一个装满白糖的蓝色玻璃罐", "木勺", "胶带", "铁盘"], "length"),
        ("zh", "他怎么回应？", ["他没有回答", "他笑着点头", "他转身离开", "她拍了桌子"], "odd_one_out"),
        (
            "pt",
            "Como reage?",
            ["Não diz palavra", "Senta no banco", "Sai pela porta", "Bate palmas"],
            "odd_one_out",
        ),
        ("pt", "Como reage?", ["Senta no banco", "Fecha a janela", "Sai pela porta", "Bate palmas"], None),
        ("zh", "他说“其实”时拿着什么？", ["蓝色罐子", "木头勺子", "一卷胶带", "铁制托盘"], None),
    ],
)
def test_the_rules_hold_outside_english(code, question, options, check):
    evidence = [Evidence(start_s=0, end_s=2, modality=sense, text="…") for sense in ("audio", "visual")]
    form = {"format": "mcq", "options": options, "answer_index": 0} if options else {"format": "open"}
    answer = options[0] if options else "罐子"
    item = Item(
        video_id="v", task="t", language=code, question=question, answer=answer, evidence=evidence, **form
    )
    verdicts = [rule(item, CheckSettings()) for rule in all_rules()]
    assert [v.check for v in verdicts if v.outcome == "reject"] == ([check] if check else [])


def test_duplicates_and_private_details_are_found_without_spaces():
    asked = (
        "面包师说其实的时候，右手拿着什么东西？",
        "当面包师说其实时右手拿着什么东西",
        "门上的牌子写着什么？",
    )
    items = [
        make_item("v", n, format="open", question=text, answer="蓝色的罐子") for n, text in enumerate(asked)
    ]
    assert [{*pair} for pair in duplicates(items).items()] == [{items[0].id, items[1].id}]
    for text in (
        "电话是13812345678吗",
        "请拨１３８ １２３４ ５６７８",
        "住在中山路128号",
        "en la calle Mayor 12",
    ):
        assert private_detail(text)
    assert not private_detail("他撕了38张票，在2号站台等了1500秒")


@pytest.mark.parametrize("code", SHIPPED)
def test_each_languages_yes_and_no_can_be_scored(code):
    phrases = load_phrases(code)
    assert phrases.is_translated and (code == "en" or (phrases.instructions and phrases.dialogue))
    for key, other in ((phrases.yes, phrases.no), (phrases.no, phrases.yes)):
        question = Question(id="q", question="?", answer=key)
        assert (mark(question, f"{key}."), mark(question, other)) == ("right", "wrong")


async def test_labels_give_probes_and_dialogues_in_their_own_language(tmp_path, cluereel):
    imported(tmp_path, "csv", LABELS, "labels.csv")
    _, items = await streamed(
        tmp_path, "ovo-bench,videollm-online", {"stream.labels_only": True, "qa.language": "source"}
    )
    texts = [text for item in items["茶"] for text in (item.question, *(item.options or []))]
    assert {"现在正在进行“把水烧开”这一步吗？", "是", "否", "无法回答"} <= {*texts}
    for format in ("ovo-bench", "videollm-online"):
        cluereel("export", "--format", format, "--out", format, "--set", "export.videos=none")
    [steps] = [
        r for r in json.loads(next(tmp_path.glob("ovo-bench/*/*.json")).read_bytes()) if r["task"] == "SSR"
    ]
    assert {probe["type"] for probe in steps["test_info"]} == {0, 1}
    for name in ("dialogues", "narration_dialogues"):
        dialogues = json.loads(next(tmp_path.glob(f"videollm-online/*/{name}.json")).read_bytes())
        texts += [turn["content"] for dialogue in dialogues for turn in dialogue["conversation"]]
    assert not re.search("[A-Za-z]", "".join(texts))


async def test_a_language_without_phrases_gets_no_english_questions_until_the_user_adds_them(tmp_path):
    imported(tmp_path, "csv", LABELS, "labels.csv")
    settings = {"stream.labels_only": True, "qa.language": "gl"}
    summary, items = await streamed(tmp_path, "ovo-bench", settings)
    assert not items["茶"] and "languages/gl.toml" in summary.model_dump_json()
    (own := tmp_path / "prompts" / "languages").mkdir(parents=True)
    spanish = (Prompts().folders[-1] / "languages" / "es.toml").read_text(encoding="utf-8")
    (own / "gl.toml").write_text(spanish.replace('no = "No"', 'no = "Non"'), encoding="utf-8")
    _, items = await streamed(tmp_path, "ovo-bench", settings | {"prompts.dir": str(own.parent)})
    assert "Non" in {item.answer for item in items["茶"]}


def test_each_row_is_instructed_in_its_own_language(tmp_path, cluereel):
    workspace = Workspace.open(tmp_path / "workspace", create=True)
    items = [make_item("v", n, language=code) for n, code in enumerate(("zh-TW", "es", "en", "sw"))]
    add_video(workspace, "v", items, file=make_clip(tmp_path / "v.mp4", 2), split="test")
    add_video(workspace, "w", [make_item("w", language="zh")], file=tmp_path / "v.mp4")
    output = cluereel("export", "--format", "lmms-eval", "--out", "out", "--keep-all")
    asked = {row["id"]: row["prompt"].rpartition("\n")[2] for row in rows(next(tmp_path.glob("out/*.jsonl")))}
    assert [asked[item.id][:6] for item in items] == ["請只回答正確", "Respon", "Answer", "Answer"]
    assert "no phrases in Swahili" in " ".join(output.split())
    cluereel("export", "--format", "ms-swift", "--out", "train", "--keep-all")
    assert "字母" in "".join(path.read_text(encoding="utf-8") for path in tmp_path.glob("train/*.jsonl"))

"""Lists, blocklists and keyword files, as people and benchmarks save them."""

import pytest

from cluereel.schemas.errors import UsageError
from cluereel.tasks.collect.lists import read_list
from cluereel.tasks.collect.search.keywords import read_keywords
from cluereel.tasks.collect.sources.blocklist import Blocklist
from cluereel.tasks.collect.urls import web_source


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bare-host.txt", "youtube.com/watch?v=JjQDik3yNhA\n"),
        ("with-times.txt", "JjQDik3yNhA 10 20\n"),
        ("headless.csv", "7,JjQDik3yNhA,test\n"),
        ("numbered.csv", "video_id;url\n001;https://www.youtube.com/watch?v=JjQDik3yNhA\n"),
        ("escaped.jsonl", '{"id": "1", "origin": "https:\\/\\/youtu.be\\/JjQDik3yNhA"}\n'),
        ("questions.json", '[{"id": 1, "video_path": "videos/v_JjQDik3yNhA.mp4"}]'),
    ],
)
def test_a_blocked_video_is_found_wherever_its_row_names_it(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    blocklist = Blocklist(str(tmp_path / name))
    assert blocklist.verdicts(web_source("https://youtu.be/JjQDik3yNhA"))
    assert not blocklist.verdicts(web_source("https://youtu.be/JjQDik3yNhB"))


def test_a_misspelt_folder_on_the_blocklist_is_told(tmp_path):
    (path := tmp_path / "block.txt").write_text("JjQDik3yNhA\nbenchmark/vidoes\n")
    with pytest.raises(UsageError, match="line 2: there is no folder"):
        Blocklist(str(path))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", '\ufeff# Mine\r\nstreet food \r\n\r\n"sailing"\r\n'),
        ("a.csv", "My searches;\nNote;Keyword\nx;street food\n;sailing\n"),
        ("a.json", '["street food", "sailing"]'),
    ],
)
def test_keyword_files(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_keywords(tmp_path / name) == ["street food", "sailing"]


def test_several_keywords_on_one_line_are_not_searched_as_one(tmp_path):
    (path := tmp_path / "a.txt").write_text("street food, sailing\n")
    with pytest.raises(UsageError, match=r"line 1.*one keyword a line"):
        read_keywords(path)


def test_a_title_keeps_its_joiners_and_loses_control_characters(tmp_path):
    (path := tmp_path / "a.csv").write_text("path,title\na.mp4,👩\u200d🔬\x1bLab\n", encoding="utf-8")
    assert read_list(path)[0].facts["title"] == "👩\u200d🔬 Lab"

import pytest

from cluereel.schemas.errors import UsageError
from cluereel.text import tables
from cluereel.text.tables import read_rows

COLUMNS = {"start_s": ["start", "from"], "label": ["text"]}


def read(tmp_path, data, name="t.csv", **options):
    (path := tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return list(read_rows(path, COLUMNS, **options))


@pytest.mark.parametrize(
    "text",
    [
        'start_s,label\n1,"a, b"\n2,\n',
        "\ufeffsep=;\r\nMy label;\r\n;\r\n Start (s) ;TEXT;other\r\n1; a, b \r\n;\r\n2\r\n",
        "label\tfrom\ra, b\t1\rlabel\tfrom\r\t2\r",
        '{"Start": "1", "text": "a, b"}\n\n{"start": "2", "text": null}',
    ],
)
def test_every_spelling_gives_the_same_rows(tmp_path, text):
    assert [row for _, row in read(tmp_path, text)] == [{"start_s": "1", "label": "a, b"}, {"start_s": "2"}]


def test_lines_are_numbered_as_in_an_editor(tmp_path):
    assert [line for line, _ in read(tmp_path, 'Title\nstart,label\n1,"a\nb"\n\n2,c\n')] == [3, 6]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ("1,a\n2,b\n", "no header row"),
        ("start,label\n1,a\n2,b,c\n", "line 3: more cells"),
        ('start,label\n1,"a\n2,b\n', "line 2: .*quotation mark"),
        ('{"start": 1}\n{"start": \n', "line 2: not valid JSON"),
        ("start,label".encode("utf-16"), "not UTF-8"),
        ("start,label\n" + "1,a\n" * 300, "larger than"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, monkeypatch, data, said):
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 1000)
    with pytest.raises(UsageError, match=said):
        read(tmp_path, data)


def test_an_open_quotation_mark_costs_only_its_own_row(tmp_path):
    faults = []
    rows = read(tmp_path, 'start,label\n1,"a\n2,"b"\n', on_fault=lambda line, _: faults.append(line))
    assert faults == [2] and rows == [(3, {"start_s": "2", "label": "b"})]

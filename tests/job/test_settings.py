import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cluereel.schemas.errors import UsageError
from cluereel.schemas.settings.load import explicit, load_settings
from cluereel.schemas.times import clock, parse_time


def test_overrides_win_over_variables_and_those_over_the_file(tmp_path, monkeypatch):
    config = tmp_path / "c.toml"
    config.write_text("\ufeff[QA]\r\nper-video = 5\r\nmcq_share = 0.1\r\nseed = 1\r\n", encoding="utf-8")
    monkeypatch.setenv("CLUEREEL_QA__MCQ_SHARE", "0.2")
    monkeypatch.setenv("CLUEREEL_QA_SEED", "2")
    qa = load_settings(config, {"qa.seed": "3"}).qa
    assert (qa.per_video, qa.mcq_share, qa.seed) == (5, 0.2, 3)


def test_typed_values_are_read_and_survive_a_round_trip():
    typed = {"qa.tasks": "a, b", "models.preset": "Gemini", "checks.enabled": "No", "qa.weights.a": "2"}
    loaded = load_settings(overrides=typed)
    assert (loaded.qa.tasks, loaded.qa.weights) == (["a", "b"], {"a": 2})
    assert (loaded.models.preset, loaded.checks.enabled) == ("gemini", False)
    assert load_settings(overrides=explicit(loaded)) == loaded


@pytest.mark.parametrize("name", ["qa.per_vidoe", "per_video", "qa.pervideo"])
def test_a_misspelt_setting_suggests_the_right_name(name):
    with pytest.raises(UsageError, match=r"Did you mean 'qa\.per_video'"):
        load_settings(overrides={name: 3})


def test_a_misspelt_variable_is_an_error_but_a_secret_is_left_alone(monkeypatch):
    monkeypatch.setenv("CLUEREEL_DATABASE_URL", "postgresql://u:p@localhost/d")
    assert explicit(load_settings()) == {}
    monkeypatch.setenv("CLUEREEL_SPEND_BUGDET_USD", "1")
    with pytest.raises(UsageError, match=r"spend\.budget_usd"):
        load_settings()


@pytest.mark.parametrize("value", ["-1", "nan", "inf", "plenty"])
def test_a_wrong_value_is_named(value):
    with pytest.raises(UsageError, match=f"spend.budget_usd = '{value}'"):
        load_settings(overrides={"spend.budget_usd": value})


def test_a_password_in_an_address_is_not_echoed():
    with pytest.raises(UsageError) as refusal:
        load_settings(overrides={"models.write.base_url": "http://me:hunter2@localhost/v1"})
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("text", ["83.5", "01:23.5", "0:01:23,500", " 1m 23.5s", "1 min 23.5 sec"])
def test_time_spellings(text):
    assert parse_time(text) == 83.5


@pytest.mark.parametrize("text", ["", "-1", "00:75", "1:60:00", "nan", "1:2:3:4"])
def test_what_is_no_time(text):
    with pytest.raises(ValueError, match="not a time"):
        parse_time(text)


@settings(derandomize=True)
@given(st.floats(0, 20_000))
def test_a_clock_reads_back(seconds):
    assert parse_time(clock(seconds, 2)) == pytest.approx(seconds, abs=0.0051)


@settings(derandomize=True, max_examples=300)
@given(st.text("0123456789:.,hms -e٣", max_size=14))
def test_any_text_is_a_finite_time_or_a_named_error(text):
    try:
        assert 0 <= parse_time(text) < float("inf")
    except ValueError as error:
        assert "not a time" in str(error)

import pytest

from cluereel.text.words import content_words, has_negation, split_unspaced, text_length, word_count, words


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Which door does the man's son open?", "door man son open"),
        ("Which door does the man’s son open?", "door man son open"),
        ("¿Qué puerta abre el hombre?", "puerta abre hombre"),
        ("Was öffnet der Mann?", "öffnet mann"),
        ("男人打开了什么门？", "男人 打开 门"),
        ("男性はどのドアを", "男性 ドア"),
        ("남자는 문을", "남자 문"),
        ("ผู้ชายเปิดประตูที่ไหน", "ผู้ชาย เปิด ประตู"),
        ("ماذا فتح الرَّجُل في البيت؟", "فتح رجل بيت"),
        ("आदमी ने किताब को खोला।", "आदमी किताब खोला"),
        ("ＲＥＤ杯子", "red 杯子"),
    ],
)
def test_content_words(text, kept):
    assert content_words(text) == set(kept.split())


def test_a_language_settles_words_that_others_share():
    assert content_words("Die Katze war da", "de-AT") == {"katze", "da"}
    assert content_words("They die in the war") == {"die", "war"}
    assert has_negation("No abre la puerta", "es") and not has_negation("O gato está no sofá", "pt")


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Don't touch - it's well-known!", 4),
        ("男人打开了门。", 4),
        ("ผู้ชายเปิดประตู", 3),
        ("فتح الباب", 2),
        ("…", 0),
    ],
)
def test_word_count(text, count):
    assert word_count(text) == count


@pytest.mark.parametrize(
    "text",
    [
        "男人打开了红色的门。",
        "男性が赤いドアを開けます。",
        "남자가 빨간 문을 엽니다.",
        "El hombre abre la puerta roja.",
    ],
)
def test_one_sentence_is_about_as_long_in_each_language(text):
    assert text_length(text) == pytest.approx(text_length("The man opens the red door."), rel=0.25)


@pytest.mark.parametrize(
    ("denies", "affirms"),
    [
        ("He doesn’t open it", "A non-stop knot, a sin"),
        ("Nadie abre la puerta", "Ella nota la puerta"),
        ("Il n'ouvre pas", "Il ouvre"),
        ("Er öffnet keine Tür", "Er öffnet noch eine Tür"),
        ("他没有开门", "不久他打开了不同的门"),
        ("ドアを開けなかった", "人が少ない"),
        ("문을 열지 않았다", "문을 열었다"),
        ("เขาไม่เปิดประตู", "ประตูไม้"),
        ("لم يفتح الباب", "فتح الباب"),
        ("उसने नहीं खोला", "उसने खोला"),
        ("Он не открыл", "Он открыл небо"),
    ],
)
def test_negations(denies, affirms):
    assert has_negation(denies) and not has_negation(affirms)


def test_splitting_loses_nothing():
    text = "他说：“OK, 打开门吧” น้ำ 𠮷野家"
    assert "".join(split_unspaced(text)) == text
    assert words("男人：“OK, 打开！”") == ["男人", "ok", "打开"]

import pytest

from cluereel.text.addresses import public


@pytest.mark.parametrize(
    "form",
    [
        *("https://h.example/{}/talk.mp4", "https://h.example/v/{}.mp4", "https://h.example/a-{}/v"),
        *("https://h.example/v?h={}", "https://h.example/v?a=1&k={}#t=3", "https://h.example/v?{}"),
        *("https://h.example/v#{}", "https://h.example/v.mp4;jsessionid={}", "https://h.example/st={}~a/v"),
    ],
)
@pytest.mark.parametrize(
    "secret",
    [
        "s3cr3t",
        "9f86d081884c",
        "AKfycbzQxLmN",
        "TOPSECRET",
        "mysecretpath",
        "550e8400-e29b-41d4",
        "xkqzvtrwplmb",
    ],
)
def test_a_secret_is_hidden_wherever_it_stands(form, secret):
    url = form.format(secret)
    assert secret not in public(url) + public(f"Cannot open {url}: refused")
    assert public(public(url)) == public(url)


def test_a_plain_word_is_hidden_after_one_that_announces_it():
    assert public("https://h.example/token/banana/talk.mp4") == "https://h.example/token/HIDDEN/talk.mp4"


@pytest.mark.parametrize(
    "url",
    [
        "https://www.youtube.com/watch?v=JjQDik3yNhA&t=4s&list=PLx0sYbCqOb8TBPRdmBHs5Iftvv9TPboYG",
        "https://youtu.be/JjQDik3yNhA",
        "https://www.bilibili.com/video/BV1xx411c7mD",
        "https://download.example.org/peach/movies/BigBuckBunny_320x180.mp4",
        "http://127.0.0.1:8000/2024/talks/My%20Lecture%2012.720p.webm?download=1",
        "https://h.example/видео/IMG_0042.mov",
    ],
)
def test_an_ordinary_address_stays_whole(url):
    assert public(url) == url

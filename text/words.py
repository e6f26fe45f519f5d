"""The words of a text that carry its meaning."""

import re

# Chinese and Japanese are written without spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_ASCII_GAPS = {code: " " for code in range(128) if not chr(code).isalnum()}  # The same words, found faster.
_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the and or but of to in on at by for from with as into onto is are was were be been being
        do does did has have had it its he she they him her them his their this that these those there
        what which who how why when while will would s t""",
    )
)


def content_words(text: str) -> frozenset[str]:
    words = text.lower().translate(_ASCII_GAPS).split() if text.isascii() else _WORD.findall(text.casefold())
    return frozenset(words) - _FUNCTION_WORDS

"""Reads what a model's free-text reply chose: an option, yes or no, or a count. It never guesses.

All three work alike. Thinking and end tokens are removed, each possible answer in the text is replaced by
one private character, its mark, and `_verdict` finds the mark that the reply stands by.

Exports for lmms-eval carry a copy of this file, so it imports only the standard library.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
_MAX_CHARACTERS = 16_000

# What surrounds an answer.

_THINKING = r"think(?:ing)?|thoughts?|reason(?:ing)?|analysis|scratchpad"
_THINKING_STARTS = re.compile(
    rf"(?i)[<\[◁](?:seed:)?(?:{_THINKING})[>\]▷]|<\|begin_of_thought\|>|<\|channel\|?>(?:analysis|thought)"
)
_THINKING_ENDS = re.compile(
    rf"(?i)[<\[◁]/(?:seed:)?(?:{_THINKING})[>\]▷]|<\|end_of_thought\|>|<\|channel\|>final|<channel\|>"
)
_ECHOED_PROMPT = re.compile(
    r"(?is)\s*(?:<[^<>]{1,30}>\s*){0,3}(?:system|user|human) ?[\n:<].*?(?:assistant|model)(?: ?[\n:]|(?=<))"
)
_REPLY_ENDS = re.compile(
    r"(?i)<\|(?:im_end|endoftext|end|eot_id|end_of_text|end▁of▁sentence|return|user)\|>|</s>|<eos>"
    r"|<end_of_(?:turn|utterance)>|\n(?:human|user|question|q) ?:"
)
_BOXES = re.compile(
    r"(?is)\\(?:boxed|fbox) ?\{((?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\}){0,400})\}"
    r"|<(?:final_)?answer>(.{0,2000}?)(?:</(?:final_)?answer>|$)"
    r"|<\|begin_of_box\|>(.{0,400}?)<\|end_of_box\|>"
    r"""|["'](?:final_|correct_)?(?:answer|choice)["'] ?: ?("[^"]{0,400}"|'[^']{0,400}'"""
    r"""|\w{1,9}(?= ?[,}\n]))"""
)
_MARKUP = re.compile(
    r"<\|[^<>|]{1,30}\|>|</?[a-zA-Z_]{2,20}>|</?s>|\\(?:text|math)[a-z]{0,4}|\\[()\[\] ,]|(?m:^ ?(?:#+|>"
    r"|[-•]) )"
    r"""|[*_`${}"“”«»「」『』\U000f0000-\U0010ffff\u200b-\u200f\ufeff]|(?<!\w)'|'(?!\w)"""
)
_SPELLING = str.maketrans("’‘İ【】[]؟،।", "''I()()?,.")

# Marks. The low 16 bits are the value; an option that is named by its words has a mark of its own.

_NAMED, _QUOTED, _SEVERAL = 0xF0000, 0x100000, 0xFFFD
_MARK = "[\U000f0000-\U0010fffd]"
_NAME, _QUOTE = "[\U000f0000-\U000ffffd]", "[\U00100000-\U0010fffd]"
_MARKS = re.compile(_MARK)

# The wording around marks, in lower case.

_CLAUSE_END = (
    r"(?= ?(?:[.,;:!。、()\n—–~]|- |$|(?:because|since|as|porque|car|weil|perché)\b|因为|です|입니다))"
)
_OR = r"(?:\b(?:n?or|and|[oyeu]|ou|et|ni|oder|und|noch|или|и)\b|أو|[/&、或和与とか]|或者|还是|または|또는)"
_LIST = rf"{_MARK}(?:(?: ?, ?{_MARK}){{0,9}},? ?{_OR} ?{_MARK}){{0,9}}"
_WRONG = (
    r"wrong|mistaken|incorre\w+|false|falsch|fau(?:x|sse)|errad[ao]|sbagliat[ao]"
    r"|невер\w+|错|錯|不对|不對|不正|間違|誤|틀"
)
_DENIALS = re.compile(
    r"(?:\b(?:not|never|neither|nor|none of|except|(?:rather |more |less |fewer |better )?than|instead of"
    r"|unlike|cannot|rul\w+ out|eliminat\w+"
    r"|exclud\w+|reject\w*|discard\w*|nicht|weder|pas|ni|no es|não é|non è|не)|n't|不是|不选|不選|并非"
    r"|而非|排除|ليست?|ไม่ใช่)"
    rf"(?: (?:be|choose|pick|select|say|la|a))? ?{_LIST}"
    rf"|(?:(?<!is )(?<!: ){_LIST}(?= (?:are|son|sind|sont|do|can)|[都均])|{_MARK}(?:、{_MARK}){{0,9}})"
    r"[.:,]? ?[-—–(]? ?(?:which |this |that )?(?:(?:is|are|was|seems|es|son|ist|sind|est|sont|é|è) "
    r"|[是都均はがも은는이가] ?)?"
    r"(?:(?:clearly|also|both|all|obviously|definitely) )?"
    rf"(?:{_WRONG}|[✗✘❌]|(?<=[a-z] )(?:not|never|nicht|out|unlikely|impossible|tempting|ruled out"
    r"|a distractor)\b"
    r"(?: correct| right)?|(?:is|are|does|do|can|would|could|wo|ca)(?:n't| ?not)(?: be)?(?: correct| right)?"
    r"|can be (?:ruled out|eliminated|excluded)|no es|n'est pas|não é|non è|不是|不符|では[なあ]|じゃな"
    r"|아[니닙닌]|नहीं)"
)
_RETRACTION = re.compile(rf"{_WRONG}|correct|right|^not")
_QUESTIONS = re.compile(r"(?<![^.!?。\n])[^.!?。\n]*\?")
_FIGURES_OF_SPEECH = re.compile(
    r"\bif (?:i|we|you) (?:had to|have to|must|look|listen|watch|consider|count)\b|\bif i(?:'m| am) not \w+"
    r"|\b(?:no|without a) doubt\b"
)
_ASIDES = re.compile(
    rf"(?:{_MARK}(?: (?:would|could) [a-z ]{{0,40}}?)?,? (?:only )?)?"
    r"(?:\b(?:if|unless|whether|suppos\w+|assuming|otherwise|(?:(?<![a-z] )|(?<=but ))(?:had|were) (?:it"
    r"|there|the|an?|he|she|they)"
    r"|si|wenn|falls(?= [de])|если)\b|如果|假如|要是|否则|若|もし|만약)"
    r"(?:(?!\b(?:but|however|pero|mais|aber)\b|但)[^.;!。\n])*"
    r"|\b(?:(?:some|many|others|people|one|you|someone|viewers) (?:(?:might|may|could|would) )?"
    r"(?:say|think|believe|argue|assume|guess|pick|choose)|at first|initially|i thought|tempt\w+|mistake)\b"
    r"(?:(?!\b(?:but|however|so|therefore)\b)[^.;!。\n])*"
)
_ALTERNATIVES = re.compile(
    rf"{_MARK}(?:(?:,? ?\(?{_OR} ?(?:(?:maybe|perhaps|possibly|also|even) )?|, (?:maybe|perhaps|possibly) "
    rf"|[-–~]| to ){_MARK}|[,;]? ?{_MARK}(?={_CLAUSE_END}| {_OR}| {_MARK}))+"
)
_GOOD = r"(?:correct|right|best|final|closest|most \w+)"
_ANSWER = (
    rf"(?:\b(?:answer|(?:{_GOOD}|my) (?:option|choice|one|response|guess)|(?:total|final) (?:count"
    r"|number)|total"
    r"|respuesta|resposta|réponse|risposta|antwort|antwoord|odpowiedź|ответ|jawaban(?:nya)?|cevap|đáp án"
    r"|opción correcta|alternativa correta|opção correta)\b|^(?:option|choice|conclusion|count|result)(?=:)"
    r"|答案|(?:正确|最合适|最佳|最符合)的?选项|正確的?選項|回答|答え|正解|解答|答|정답|답|الإجابة|الجواب"
    r"|उत्तर|คำตอบ)"
    r"(?: ?(?:corre[ct]+[aeo]|finale?|final|đúng|yang benar|الصحيحة?|ที่ถูกต้อง))?"
)
_IS = (
    r"(?:(?: (?:is|should be|must be|has to be|will be|to be|seems to be|appears to be|remains|es|é|est|è"
    r"|ist|lautet|là"
    r"|adalah|to|это|هي|هو|है)\b|(?:应该|應該|应|就)?[是为為选選]|[は은는]| ?คือ)[,、]?| ?[:=—–-])"
    r"(?: (?:clearly|definitely|probably|therefore|thus|likely|most likely|actually|indeed|still|then|la"
    r"|a|die))?"
)
_GAP = r"(?:,? (?:to|for|here|based|in|from|that best|among|given|of)\b[^.!;:\n~]{0,100}?)?"
_STATED = re.compile(
    rf"(?m){_ANSWER}(?:{_GAP}{_IS}[\s:]*(?={_MARK})| ?\n\s*(?={_MARK}{_CLAUSE_END})| ?(?={_MARK} ?"
    rf"(?:[.。]|है|$))){_MARK}"
    r"|(?:\bi(?: would| will|'d|'ll|'m going to)? (?:choose|chose|pick|select|say|guess|go with|go for"
    r"|answer)"
    rf"|elijo|je choisis|ich wähle|[选選][择擇]?|一共|总共|總共|共|合計)有?:? ?{_MARK}"
    rf"|{_MARK}[.,]? ?(?:[-—–(:] ?|(?:is|seems|would be|es|est|ist|é|è) (?:the |my |la |a |die )?"
    r"|[是がは이가] ?)?"
    rf"(?:(?:{_GOOD}|answer|only correct|only one left|better|corre[ct]+[aeo]|richtige?)(?: (?:answer"
    r"|option|choice|one|fit|match|antwort))?"
    rf"{_CLAUSE_END}|正确|正確|正解|正し|정답|[✓✔✅]|best (?:describes|matches|fits)|(?:fits"
    r"|matches) best|(?:\w+ )?in total)"
)
_CONCLUDED = re.compile(
    r"(?m)(?:\b(?:so|therefore|thus|hence|but|leaves|leaving|it's|it is|it (?:must|has to) be|makes"
    r"|still|i (?:think|believe)|probably|definitely|actually|wait|i mean"
    r"|sino|es|entonces|por lo tanto|donc|c'est|sondern|also|quindi|portanto)|所以是?|因此是?|而是|应该是|=)"
    rf"[,:]? ?(?:la )?{_MARK}(?: times?)?{_CLAUSE_END}"
    rf"|(?:(?<=[.!。~] )|(?<=[!。])|(?<=~, )|(?<=no, )|(?<=: )|^){_MARK}(?:です|입니다)?[.!。]?\Z"
)
_CONDITIONAL = re.compile(rf"{_ANSWER} would be:? {_MARK}")
_REVIEW_BEGINS = re.compile(r"(?:\b(?:each|options|choices)\b|分析|逐一)(?:(?!\bis\b)[^\n]){0,60}\n$")
_OPENING = re.compile(rf"\s*{_MARK}(?:[.!。]? ?(?:\n|$)|[.!。] ?(?!{_MARK}))")
_LABELS = re.compile(rf"(?m)^ ?{_NAME}{_CLAUSE_END}|(?<=[,;.] ){_NAME}(?=:)")
_REVISION = re.compile(
    r"\b(?:final(?:e|ly)?|actually|wait|reflection|reconsider\w*|correction|sorry|second thoughts?|i mean"
    r"|instead)\b"
    r"|最终|最終|更正|等等|其实"
)
_RIVAL = re.compile(
    rf"{_MARK} (?:(?:is|seems) (?:also|equally) (?:correct|right|possible|plausible|valid)|(?:could|might"
    r"|may) also)"
    rf"|(?:could|might|may) (?:also )?be {_MARK}|也可能是{_MARK}"
)
_DOUBT = re.compile(
    r"\b(?:not|no|never|neither|nor|none|cannot|unable|unsure|unclear|uncertain|unlikely|impossible"
    r"|doubt\w*|least|nothing|hardly|previous|earlier"
    rf"|worst|nicht|kein\w*|pas|não|non|не|нет|ليس|لا)\b|n't|{_WRONG}|[不没沒]|[无無]法|ない|ません|않|없"
    r"|ไม่|नहीं"
)
_CLAUSE_STARTS = re.compile(r"[.,;:!。\n~]|\b(?:so|but|therefore|thus|hence)\b|所以|因此|故")
_HEDGE = re.compile(
    r"\b(?:or|but|although|though|however|either|might|could|may|without|pero|mais|aber)\b|但|或"
)

# Options.

_OPTION_WORD = (
    r"(?:(?i:\b(?:the )?(?:options?|choices?|letter|opción|opção|opzione|alternativa|вариант))"
    r"|[选選][项項択]肢?) ?"
)
_SMALL_LETTER = re.compile(
    r"(?m)(?<=\()[a-j](?=\))|^[a-j](?=[.):](?: |$))|(?<=[ :])[a-j](?=[.)]?$|[.)] )|(?<=ption )[b-h]\b"
    r"|(?<=is )[b-h](?=[ ,])"
)
_LATIN = "A-Za-z0-9À-ɏ"
_LETTER = re.compile(
    rf"({_OPTION_WORD})?(\()?(?<![{_LATIN}'°])(?<![A-Z]\.)([A-J])"
    rf"(?![{_LATIN}'+#]|-[a-z0-9]|\.[A-Z]\.)(\))?(?:[选選]?[项項])?"
)
# What follows "A" or "I" where it is a word itself.
_AS_WORD = {
    "A": re.compile(
        r" (?!(?:because|since|as|is|isn't|are|was|seems|would|could|can|cannot|does|doesn't|n?or|and|if|but"
        r"|only|rather|instead|[oyeéè]|ou|et|ni|es|est|ist|oder|und|noch|no|porque|car|weil|sino|sondern"
        r"|[A-J])\b)"
        rf"[{_LATIN}]"
    ),
    "I": re.compile(r" (?!(?:because|is|or)\b)\w"),
}
_POINTED_AT = re.compile(rf"{_MARK}(?:{_CLAUSE_END}| (?:fits|matches|is supported))")
_LABEL_UNDER_REVIEW = re.compile(
    rf"(?m)^{_NAME}(?:, (?:however|though)|:(?=[^.\n]{{0,200}}?(?:{_DOUBT.pattern})))"
)
_ARTICLE = re.compile(r"(?:an?|the) ")
_ARTICLE_BEFORE = re.compile(r"\b(?:an?|the) $")
_LABELLED_WORDING = re.compile(rf"({_NAME})(?: ?([.:,)—–-]?) ?\(?)({_QUOTE})\)?|({_QUOTE}) ?\(({_NAME})\)")
_JOINED = re.compile(rf"(?<=[{_LATIN}а-я])(?:[{_LATIN}а-я]|[.,:]\d)|(?<=\d[.,:])\d|(?<=-)\d")
_WORDING_ENDS = re.compile(rf"{_CLAUSE_END}| {_OR}| is\b")

# Yes and no.

_YES = "yes|yeah|yep|true|sí|sì|si|oui|ja|sim|да|evet|có|ya|نعم|हाँ|हां|はい|네|예|是的?|对的?|對的?|有的?|ใช่"
_NO = (
    "no|nope|not yet|false|non|nein|nee|nie|não|нет|hayır|không|tidak|لا|नहीं|いいえ|아니[요오]"
    "|不是的?|不对|不對|[没沒]有|否|不|ไม่ใช่|ไม่"
)
_YES_OR_NO = re.compile(
    rf"(?:(?<!\w)|(?<=案是)|(?<=[は为]))(?:({_YES})|{_NO})(?:ครับ|ค่ะ)?"
    rf"(?:{_CLAUSE_END}|(?= ?{_OR})|(?= (?:it|he|she|they|there|the|this|that|i|we|not|if)\b))|\b(yes)\b"
)
_REFUSAL = re.compile(
    r"(?:cannot|can't|unable to|impossible to|hard to|no way to) (?:be )?(?:tell|say|determine|answer"
    r"|know|count)"
    r"|(?:don't|do not) know|not sure|[无無]法(?:确定|判断|確定|判斷)|不知道|不确定|no (?:lo )?sé"
)

# Counts.

_NUMBER_WORDS = {
    word: value
    for language in (
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
        "sixteen seventeen eighteen nineteen",
        "cero uno dos tres cuatro cinco seis siete ocho nueve diez - doce",
        "zéro un deux trois quatre cinq six sept huit neuf dix onze douze",
        "null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
        "- um dois três quatro cinco seis sete oito nove dez onze doze",
        "- una due tre quattro cinque sei sette otto nove dieci",
        "- une duas",
        "- einmal zweimal dreimal viermal fünfmal",
        "ноль один два три четыре пять шесть семь восемь девять десять",
        "none once twice thrice",
    )
    for value, word in enumerate(language.split())
    if word != "-"
} | {
    word: 10 * n for n, word in enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2)
}
# These are also articles, pronouns or other words, so they count only before "times" or a clause's end.
_SOMETIMES_NUMBERS = frozenset("none once un una une uno um due dos sei elf null neuf sept otto".split())
_AS_NUMBER = re.compile(rf"{_CLAUSE_END}| (?:ve[zc]|fois|volt[ae]|mal\b|or\b|person)")
_HAN_DIGITS = dict(zip("零〇一二两兩三四五六七八九", (0, 0, 1, 2, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_NOT_COUNTS = re.compile(
    r"(?m)\d+(?::\d\d)+|\d+(?:st|nd|rd|th)\b|^ ?\d+[.)] (?=[^\n]*\n\s*\d+[.)] )|(?<=\n)\d+[.)] (?=\w)"
    r"|(?:\b(?:at|after|around|from|step|frame) |第|在)\d+(?:\.\d+)? ?(?:s\b|sec\w*|秒)|第\w|\b(?:step"
    r"|frame) \d+"
    r"|\b(?:no|the|this|that|which|each|any) one\b|\bone (?:of|another|by one|can|could|might)\b|\bat once\b"
)
_NUMBERS = re.compile(
    r"(?<![a-z\d])(-?\d{1,9}(?:[.,]\d{1,9}){0,3})(?!\d)"
    r"|\b((?:twen|thir|for|fif|six|seven|eigh|nine)ty)[- ](one|two|three|four|five|six|seven|eight|nine)\b"
    rf"|\b({'|'.join(_NUMBER_WORDS)})\b"
    rf"|([{''.join(_HAN_DIGITS)}十百千]{{1,9}})(?=[次个個遍下回只隻人位名辆张件条本つ度]|{_CLAUSE_END})"
)
_INEXACT = re.compile(
    rf"(?:at (?:least|most)|up to|over|under|[<>≥≤]|至少|最多|超过|más de|al menos|plus de|mehr als) ?{_MARK}"
    rf"|{_MARK}(?:\+(?! ?{_MARK})| (?:\w+ )?or (?:more|fewer|less)| (?:hundred|thousand|million|dozen)"
    r"|.?以上)"
)


def read_choice(reply: str, options: Sequence[str]) -> int | None:
    """The index of the chosen option, or None where the reply chooses none or several."""
    index = _read(reply, lambda text: _choice(text, options))
    return index if index is not None and index < len(options) else None


def read_yes_no(reply: str) -> bool | None:
    """None where the reply says neither or both. "No idea" is not "No"."""
    return _read(reply, _yes_no)


def read_count(reply: str) -> int | None:
    """The whole number that the reply gives, in digits or words. None for a range, a bound or several."""
    return _read(reply, _count)


def is_yes_or_no(text: str) -> bool:
    """Whether the text is nothing but a word for yes or no."""
    return bool(re.fullmatch(f"{_YES}|{_NO}", plain(text)))


def plain(text: str) -> str:
    """Lower-case words, without punctuation."""
    if text.isascii():
        return " ".join(re.findall(r"[a-z0-9]+", text.lower()))
    text = unicodedata.normalize("NFKC", text).casefold()
    return " ".join("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split())


def _read(reply: str, read: Callable[[str], T | None]) -> T | None:
    """Boxes outrank the text around them, and must agree."""
    text = _said(reply)
    boxes = [box for found in _BOXES.finditer(text) if (box := found[found.lastindex or 0].strip(". \n"))]
    if not boxes:
        return read(_without_markup(text))
    answers = {_read(box, read) for box in boxes}
    return answers.pop() if len(answers) == 1 else None


def _said(reply: str) -> str:
    """The reply without an echo of the prompt, the thinking, and whatever runs on after its end."""
    text = unicodedata.normalize("NFKC", reply).replace("\r", "")
    if echo := _ECHOED_PROMPT.match(text):
        text = text[echo.end() :]
    *thoughts, text = _THINKING_ENDS.split(text)
    if thoughts and not text.strip() and len(before := _THINKING_STARTS.split(thoughts[0])) > 1:
        text = before[0]
    text, *unfinished = _THINKING_STARTS.split(text)
    if unfinished and "<answer>" in unfinished[-1]:
        text = unfinished[-1][unfinished[-1].rindex("<answer>") :]
    text = _REPLY_ENDS.split(text.strip())[0]
    if len(text) > _MAX_CHARACTERS:
        half = _MAX_CHARACTERS // 2
        text = f"{text[:half].rpartition('.')[0]}.\n{text[-half:].partition('.')[2]}"
    return text


def _without_markup(text: str) -> str:
    text = text.replace("\u0e4d\u0e32", "\u0e33")  # NFKC takes this Thai vowel apart.
    text = re.sub(r"[^\S\n]+", " ", _MARKUP.sub("", text.translate(_SPELLING)))
    return re.sub(r" ?\n\s*", "\n", text).strip()


def _value(mark: str) -> int:
    return ord(mark) & 0xFFFF


def _values(text: str) -> set[int]:
    return set(map(_value, _MARKS.findall(text)))


def _verdict(text: str, otherwise: Callable[[str], bool]) -> int | None:
    """The value that a marked text stands by.

    A stated answer outranks a conclusion, and that a label. Two that differ are unclear unless the reply says
    that it changed its mind. With none of these, a lone mark counts if `otherwise(text)` accepts it.
    """
    text = _ASIDES.sub("~", _QUESTIONS.sub("\n", _FIGURES_OF_SPEECH.sub("", text))).strip()
    retracted: dict[int, int] = {}

    def deny(denial: re.Match[str]) -> str:
        if _RETRACTION.search(denial[0]):
            retracted.update(dict.fromkeys(_values(denial[0]), denial.start()))
        return "~" * len(denial[0])

    def join(marks: re.Match[str]) -> str:
        values = _values(marks[0])
        return chr(_NAMED + (values.pop() if len(values) == 1 else _SEVERAL))

    def claims(pattern: re.Pattern[str]) -> list[tuple[int, int]]:
        found = []
        for claim in pattern.finditer(text):
            mark = list(_MARKS.finditer(text, *claim.span()))[-1]
            clause = _CLAUSE_STARTS.split(text[max(0, claim.start() - 200) : mark.start()])[-1]
            if not _DOUBT.search(clause) and retracted.get(_value(mark[0]), -1) < mark.start():
                found.append((mark.start(), _value(mark[0])))
        return found

    text = _ALTERNATIVES.sub(join, _DENIALS.sub(deny, text))
    labels = claims(_LABELS)
    opening = labels[:1] if _OPENING.match(text) and not _begins_list(text, labels) else []
    stated = sorted(opening + claims(_STATED))
    # A last line that only goes on with a list of labels concludes nothing.
    listed = {value: position for position, value in reversed(labels)} if len(labels) > 1 else {}
    concluded = [(position, value) for position, value in claims(_CONCLUDED) if listed.get(value) != position]
    if len({*labels, *stated, *concluded}) == len(labels) == 1 and _begins_review(text, *labels[0]):
        return None  # It was cut off at the first option that it went through.
    if not (found := stated or concluded or claims(_CONDITIONAL) or labels):
        values = _values(text)
        sure = len(values) == 1 and not (_DOUBT.search(text) or _HEDGE.search(text)) and otherwise(text)
        return values.pop() if sure and _SEVERAL not in values else None

    position, value = found[0]
    for later, other in sorted({*found, *concluded}):
        if later > position and other != value:
            value = other if _REVISION.search(text, position, later) else _SEVERAL
        position = max(position, later)
    revised = _REVISION.search(text, position)
    rivals = "".join(_RIVAL.findall(text, position)) + (text[revised.end() :][:80] if revised else "")
    return None if value == _SEVERAL or _values(rivals) - {value} else value


def _begins_review(text: str, position: int, value: int) -> bool:
    return value == 0 and bool(_REVIEW_BEGINS.search(text, 0, position))


def _begins_list(text: str, labels: list[tuple[int, int]]) -> bool:
    """Whether the first label is one of several under review, and not an answer with its reasons below."""
    if len(labels) < 2:
        return False
    (_, first), (position, second) = labels[:2]
    between = text[:position]
    return between.count("\n") < 2 or (
        second > first and not re.search(r"explan|reason|why|解[释析]", between)
    )


def _choice(text: str, options: Sequence[str]) -> int | None:
    said = plain(text)
    if len(said) == 1 and "a" <= said <= "j" and ord(said) - ord("a") < len(options):
        return ord(said) - ord("a")
    spellings = [_without_markup(unicodedata.normalize("NFKC", o)).lower().rstrip(".。!") for o in options]
    if spellings.count(exact := text.lower().rstrip(".。!")) == 1:
        return spellings.index(exact)
    wordings = [plain(option) for option in options]
    if said and wordings.count(said) == 1 and not re.search(r"-\d", exact + "".join(spellings)):
        return wordings.index(said)
    pointed_at: set[int] = set()

    def mark(found: re.Match[str]) -> str:
        option_word, opened, letter, closed = found.groups()
        as_word = _AS_WORD.get(letter)
        if as_word and not (option_word or closed) and as_word.match(found.string, found.end()):
            return found[0]
        if option_word or (opened and closed):
            pointed_at.add(ord(letter) - ord("A"))
        lead = " " if option_word and option_word.isascii() else "(" if opened and not closed else ""
        return lead + chr(_NAMED + ord(letter) - ord("A")) + (":" if closed and not opened else "")

    def pair(found: re.Match[str]) -> str:
        if len(values := _values(found[0])) == 1:
            pointed_at.update(values)
            return chr(_NAMED + values.pop())
        # A label before another option's words is a contradiction, unless those begin a new sentence.
        begins_sentence = found[2] in (".", ",") and found.string[found.end() :][:1] == " "
        return found[0] if begins_sentence else chr(_NAMED + _SEVERAL)

    def is_plain_mention(marked: str) -> bool:
        (value,) = _values(marked)
        if value in pointed_at:
            return bool(_POINTED_AT.search(marked))
        if not re.search(_QUOTE, marked):
            return False  # As in "vitamin C".
        rest, own = set(plain(marked).split()), set(wordings[value].split())
        hinted = any(
            len(w) > 2 and w in rest and w not in own for o in wordings for w in o.split() if w != "the"
        )
        return not hinted and (len(own) > 1 or not re.search(r"[.,;。\n].", marked))

    text = _SMALL_LETTER.sub(lambda letter: letter[0].upper(), _with_wordings_marked(text, spellings))
    text = _LABELLED_WORDING.sub(pair, re.sub(" +", " ", _LETTER.sub(mark, text)))
    return _verdict(_LABEL_UNDER_REVIEW.sub("~", text.lower()), is_plain_mention)


def _with_wordings_marked(text: str, spellings: list[str]) -> str:
    """Longer options first, since one may hold another. An option of one word must end its clause."""
    cores = [
        spelling[found.end() :] if (found := _ARTICLE.match(spelling)) else spelling for spelling in spellings
    ]
    cores = cores if len(set(cores)) == len(cores) else spellings
    for index, core in sorted(enumerate(cores), key=lambda entry: -len(entry[1])):
        if not core or cores.count(core) > 1 or (len(core) == 1 and "a" <= core <= "j"):
            continue
        lower, pieces, done = text.lower(), [], 0
        start = lower.find(core)
        while start >= 0:
            end = start + len(core)
            joined = _JOINED.match(lower, start) or _JOINED.match(lower, end)
            if not joined and (" " in core or not core.isascii() or _WORDING_ENDS.match(lower, end)):
                article = _ARTICLE_BEFORE.search(lower, max(done, start - 4), start)
                pieces += [text[done : article.start() if article else start], chr(_QUOTED + index)]
                done = end
            start = lower.find(core, end)
        text = "".join([*pieces, text[done:]])
    return text


def _yes_no(text: str) -> bool | None:
    marked = _YES_OR_NO.sub(lambda word: chr(_NAMED + bool(word[1] or word[2])), text.lower())
    # "Yes it is" and "No he has not" open as "Yes," does.
    marked = re.sub(rf"^({_MARK}) (?!{_OR}|if\b)(?=\w)", r"\1, ", marked)
    value = None if _refuses(marked) else _verdict(marked, lambda _: False)
    return None if value is None else bool(value)


def _count(text: str) -> int | None:
    numbers: dict[int | None, int] = {}

    def mark(found: re.Match[str]) -> str:
        digits, tens, ones, word, han = found.groups()
        if word in _SOMETIMES_NUMBERS and not _AS_NUMBER.match(found.string, found.end()):
            return word
        if word == "once" and found.string.startswith(" veces", found.end()):
            number = 11
        elif digits:
            whole = re.fullmatch(r"(\d+|\d{1,3}(?:,\d{3})+)(?:\.00?)?", digits)
            number = int(whole[1].replace(",", "")) if whole else None
        else:
            number = _han_number(han) if han else sum(_NUMBER_WORDS[w] for w in (tens, ones, word) if w)
        return chr(_NAMED + numbers.setdefault(number, len(numbers)))

    marked = _INEXACT.sub(chr(_NAMED + _SEVERAL), _NUMBERS.sub(mark, _NOT_COUNTS.sub("~", text.lower())))
    marked = re.sub(rf"{_MARK}(?: ?[+x×] ?{_MARK})+ ?=", "", marked)
    value = None if _refuses(marked) else _verdict(marked, lambda _: True)
    return None if value is None else list(numbers)[value]


def _refuses(marked: str) -> bool:
    return bool(_REFUSAL.search(marked)) and not _STATED.search(marked)


def _han_number(numeral: str) -> int | None:
    """Up to 99. 两三 is "two or three"."""
    if not (parts := re.fullmatch(r"(?:([^十百千])?(十))?([^十百千])?", numeral)):
        return None
    return (10 * _HAN_DIGITS.get(parts[1], 1) if parts[2] else 0) + _HAN_DIGITS.get(parts[3], 0)

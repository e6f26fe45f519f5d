"""Burns subtitles, and text that only looks like them, onto a video. Everything is drawn by libass.

There are two families of fonts, colours, layouts and words. The detector is tuned on `tuning` alone.
"""

from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from tests.clips import run_ffmpeg

SPEECH = {
    "en": """We should have left before the rain started.|Where did you put the keys?|No.
    |I never said that|and then the whole wall came down|Come here, quickly!
    |It takes about three hours by boat|That's mine.|nobody in the village knew her name|Wait
    |so what happens next is really strange|Are you sure about this?
    |Tomorrow we try again, from the north side.|the second batch turned out much better|Thanks, Maria.
    |You can't keep doing that to him.|Look out!|Most of these birds will not survive the winter
    |okay let me show you the kitchen|He paid 40 dollars for it.|I know.|Why would anyone build it here?
    |first you fold the corners into the middle|Give me a minute|There was nothing left to sell.
    |Right, go on""",
    "zh": """我们应该早点出发|你把钥匙放在哪里了|我从来没有这么说过|快过来|坐船大概要三个小时
    |村里没有人知道她的名字|接下来的事情很奇怪|你确定吗|明天我们再试一次|第二次做得好多了
    |这些鸟很难熬过冬天|我带你看看厨房|等我一下|已经没有东西可以卖了""",
    "ru": """Надо было уйти до дождя.|Куда ты положил ключи?|Я такого не говорил|и тут рухнула вся стена
    |Иди сюда!|На лодке это три часа|никто не знал её имени|Ты в этом уверен?|Завтра попробуем ещё раз.
    |вторая партия вышла лучше|Осторожно, там ступенька|давайте я покажу вам кухню|Дай мне минуту
    |Продавать было нечего.""",
    "ko": """비가 오기 전에 떠났어야 했어|열쇠 어디에 뒀어?|나는 그런 말 한 적 없어|빨리 이리 와
    |배로 세 시간쯤 걸려요|아무도 그녀의 이름을 몰랐다|내일 다시 해 봅시다|부엌을 보여 드릴게요""",
    "es": """Debimos salir antes de la lluvia.|¿Dónde dejaste las llaves?|Yo nunca dije eso|¡Ven aquí!
    |Son tres horas en barco|nadie sabía su nombre|Mañana lo intentamos otra vez.
    |déjame enseñarte la cocina""",
}
NAMES = """Ada Okafor|Tomas Lindqvist|Dr. Priya Raman|Mei Tanaka|Carlos de la Vega|Hannah Brandt
    |Omar Haddad|Lucy Bell|Prof. Ivan Petrov|Grace Mwangi|Noah Fischer|Elena Rossi"""
ROLES = """Marine biologist|Head of Research|Local resident|Former mayor of the town|Chief Engineer
    |Eyewitness|Author and historian|Team captain"""
LABELS = (
    "Exit|flour|Left ventricle|2 eggs|Intake valve|sugar|Main hall|olive oil|Rear axle|Gate 12|Before|butter"
)
TITLES = """The Long Winter|CHAPTER TWO|A story of ice and salt|Three years later|THIS SUMMER
    |Part One: Departure|Based on true events|ONE LAST CHANCE|Lisbon, 1974|Coming soon"""
POINTS = """Costs fell in every region|Hiring is slower than planned|Two new plants open in May
    |Margins depend on freight|Customers want shorter contracts|Risks remain in supply
    |The pilot met all its goals|Next review is in autumn"""
BANNERS = """Storm closes harbour as ferries stay in port|Subscribe for a new video every week
    |Подписывайтесь на наш канал|www.example.org/live|欢迎收看今天的晚间新闻
    |Council votes to keep the old bridge open"""


@dataclass(frozen=True)
class Family:
    fonts: tuple[str, ...]
    cjk_font: str
    colours: tuple[str, ...]  # As ASS writes them: blue, green, red.
    looks: tuple[str, ...]
    languages: tuple[str, ...]
    half: int  # Which half of every list of words it uses.


FAMILIES = {
    "tuning": Family(
        ("DejaVu Sans", "Liberation Serif"),
        "Noto Sans CJK SC",
        ("FFFFFF", "00FFFF"),
        ("outline", "box", "faint"),
        ("en", "en", "en", "zh", "ru", "zh+en"),
        0,
    ),
    "held-out": Family(
        ("Liberation Sans", "Liberation Sans Narrow", "DejaVu Serif", "Liberation Mono"),
        "Noto Serif CJK SC",
        ("F0F0F0", "FFFF80", "80FF90", "60C8FF"),
        ("shadow", "glow", "smoked box", "dark on light", "italic", "thin and faint", "heavy"),
        ("en", "en", "en", "en", "zh", "ru", "zh+en", "en+ru", "ko", "es"),
        1,
    ),
}
# Whether there is a box behind the letters, and the tags that draw them.
LOOKS = {
    "outline": (False, r"\bord2"),
    "box": (True, r"\bord4"),
    "faint": (False, r"\bord1\alpha&H70&"),
    "shadow": (False, r"\bord0.5\shad2"),
    "glow": (False, r"\bord3\blur4"),
    "smoked box": (True, r"\bord6\3a&H80&"),
    "dark on light": (True, r"\bord5\1c&H101010&\3c&HF4F4F4&"),
    "italic": (False, r"\bord1.2\i1\fad(150,150)"),
    "thin and faint": (False, r"\bord0\shad1\1a&H50&\4a&H60&"),
    "heavy": (False, r"\bord4\b1"),
}


@dataclass
class Canvas:
    width: int
    height: int
    seconds: int
    family: Family
    random: Random
    events: list[str] = field(default_factory=list)

    def words(self, text):
        """This family's share of a list, shuffled, and repeated so that it never runs out."""
        mine = [entry.strip() for entry in text.split("|")][self.family.half :: 2]
        return self.random.sample(mine, len(mine)) * 200

    def pen(self, size, look=None):
        """A function that draws in one style. Sizes are shares of the short side, places of the frame."""
        boxed, tags = LOOKS[look or self.random.choice(self.family.looks)]
        font, colour = self.random.choice(self.family.fonts), self.random.choice(self.family.colours)

        def draw(text, x, y, start_s=0, end_s=None, anchor=2, scale=1, to=None, extra=""):
            points = [
                round(v * side) for p in ((x, y), to) if p for v, side in zip(p, self.size, strict=True)
            ]
            place = "\\{}({})".format("move" if to else "pos", ",".join(map(str, points)))
            unspaced = any(ord(character) > 0x3000 for character in text)
            pixels = round(size * scale * min(self.size) * (1.25 if unspaced else 1))
            face = self.family.cjk_font if unspaced else font
            style = f"{{\\an{anchor}{place}\\fn{face}\\fs{pixels}\\1c&H{colour}&{tags}{extra}}}"
            times = f"{_time(start_s)},{_time(self.seconds + 1 if end_s is None else end_s)}"
            self.events.append(f"Dialogue: 0,{times},{'Boxed' if boxed else 'Plain'},{style}{text}")

        return draw

    @property
    def size(self):
        return self.width, self.height

    def turns(self, lengths_s, gaps_s=(0,)):
        """Start and end of one thing after another, until the video ends."""
        start_s = self.random.choice(gaps_s) / 2
        while start_s < self.seconds - 0.5:
            end_s = start_s + self.random.uniform(*lengths_s)
            yield start_s, end_s
            start_s = end_s + self.random.choice(gaps_s)

    def cover(self, colour, start_s=0, end_s=None):
        shape = f"m 0 0 l {self.width} 0 {self.width} {self.height} 0 {self.height}"
        self.pen(0.1, "outline")(shape, 0, 0, start_s, end_s, anchor=7, extra=f"\\p1\\1c&H{colour}&")

    def burn(self, source, target, start_s=0):
        """Draw on `source`, which is cropped to this canvas."""
        script = Path(target).with_suffix(".ass")
        script.write_text(_HEADER.format(*self.size) + "\n".join(self.events) + "\n", encoding="utf-8")
        fit = "scale={0}:{1}:force_original_aspect_ratio=increase:flags=bilinear,crop={0}:{1},setsar=1"
        run_ffmpeg(
            *("-ss", start_s, "-t", self.seconds, "-threads", 1, "-i", source),
            *("-vf", f"{fit.format(*self.size)},ass={script.name}", "-c:a", "copy"),
            *("-c:v", "libx264", "-preset", "ultrafast", "-crf", 25, "-threads", 1, target),
            cwd=script.parent,
        )
        script.unlink()
        return target


_HEADER = """[Script Info]
ScriptType: v4.00+
PlayResX: {}
PlayResY: {}
[V4+ Styles]
Format: Name, OutlineColour, BackColour, BorderStyle, Shadow, MarginL, MarginR
Style: Plain,&H00000000,&H00000000,1,0,30,30
Style: Boxed,&H00000000,&H00000000,3,0,30,30
[Events]
Format: Layer, Start, End, Style, Text
"""


def _time(seconds):
    return f"0:{int(seconds // 60):02d}:{seconds % 60:05.2f}"


def subtitles(canvas, language=None, look=None):
    """Returns a few words on what it drew."""
    choose = canvas.random.choice
    language, look = language or choose(canvas.family.languages), look or choose(canvas.family.looks)
    upright = canvas.height > canvas.width
    x, y, anchor = choose(
        [(0.5, 0.5, 5), (0.5, 0.62, 8), (0.5, 0.75, 2), (0.5, 0.4, 5)]
        if upright
        else [(0.5, 0.95, 2)] * 4
        + [(0.5, 0.88, 2), (0.5, 0.82, 8), (0.5, 0.98, 2), (0.5, 0.05, 8), (0.08, 0.93, 1)]
    )
    size = canvas.random.uniform(0.055, 0.085) if upright else canvas.random.uniform(0.04, 0.075)
    draw, capitals = canvas.pen(size, look), anchor != 1 and canvas.random.random() < 0.15
    tracks = [canvas.words(SPEECH[code]) for code in language.split("+")]
    pace = ((1.4, 2.8), (0, 0, 0.2)) if canvas.seconds <= 10 else ((1.2, 4.5), (0, 0, 0.1, 0.5, 1.5, 4))
    for start_s, end_s in canvas.turns(*pace):
        lines = [track.pop() for track in tracks]
        if len(tracks) == 1 and not upright and canvas.random.random() < 0.25:
            lines.append(tracks[0].pop())
        text = r"\N".join(lines)
        draw(text.upper() if capitals else text, x, y, start_s, end_s, anchor)
    return f"{language}, {look}, size {size:.3f} at {x}, {y}{', capitals' * capitals}"


def logo(canvas):
    x, y, anchor = canvas.random.choice([(0.96, 0.05, 9), (0.04, 0.95, 1), (0.96, 0.95, 3)])
    canvas.pen(0.07)(["RIVER TV", "Channel Nine HD"][canvas.family.half], x, y, anchor=anchor)


def watermark(canvas):
    text = ["stock footage preview only", "Sample copy, do not distribute"][canvas.family.half]
    canvas.pen(0.07)(text, 0.5, canvas.random.choice([0.55, 0.9]), extra=r"\alpha&HA0&")


def banner(canvas):
    canvas.pen(0.055)(canvas.words(BANNERS)[0], 0.5, canvas.random.choice([0.86, 0.96]))


def headlines(canvas):
    draw, texts = canvas.pen(0.06), canvas.words(POINTS)
    x, anchor = canvas.random.choice([(0.05, 1), (0.5, 2)])
    for start_s, end_s in canvas.turns((10, 14)):
        draw(texts.pop().upper(), x, 0.9, start_s, end_s, anchor)


def ticker(canvas):
    text = "  +++  ".join(canvas.words(POINTS)[:24])
    canvas.pen(0.05)(text, 0, 0.98, anchor=1, to=(-0.15 * canvas.seconds, 0.98), extra=r"\q2")


def name_captions(canvas):
    draw, names, roles = canvas.pen(0.06), canvas.words(NAMES), canvas.words(ROLES)
    x, anchor = canvas.random.choice([(0.07, 1), (0.07, 1), (0.5, 2)])
    capitals, with_role = canvas.random.random() < 0.3, canvas.random.random() < 0.7
    for start_s, end_s in canvas.turns((2.5, 4), (0.5, 2, 6)):
        draw(names.pop().upper() if capitals else names.pop(), x, 0.84, start_s, end_s, anchor)
        if with_role:
            draw(roles.pop(), x, 0.9, start_s, end_s, anchor, scale=0.7)


def timer(canvas):
    draw = canvas.pen(0.06)
    shape = [
        ["00:{:02d}:{:02d}", "Elapsed time {}:{:02d}"],
        ["REC 2019-06-14 17:{:02d}:{:02d}", "Lap 3   {}.{:02d} s"],
    ]
    shape, x = canvas.random.choice(shape[canvas.family.half]), canvas.random.choice([0.5, 0.5, 0.7])
    for second in range(canvas.seconds + 1):
        draw(shape.format(*divmod(second + 47, 60)), x, 0.94, second, second + 1)


def slides(canvas):
    canvas.cover(["FAFAFA", "50301A"][canvas.family.half])
    draw, titles, points = canvas.pen(0.06, "shadow"), canvas.words(TITLES), canvas.words(POINTS)
    ink = r"\bord0\shad0" + [r"\1c&H202020&", ""][canvas.family.half]
    x, anchor = canvas.random.choice([(0.1, 4), (0.1, 4), (0.5, 5)])
    for start_s, end_s in canvas.turns((2, 5)):
        draw(titles.pop(), 0.5, 0.12, start_s, end_s, 5, scale=1.4, extra=ink)
        for row in range(canvas.random.randint(2, 4)):
            draw(points.pop(), x, 0.34 + 0.17 * row, start_s, end_s, anchor, extra=ink)


def labels(canvas):
    draw, texts = canvas.pen(0.06), canvas.words(LABELS)
    for start_s, end_s in canvas.turns((1.5, 3)):
        for _ in range(canvas.random.randint(1, 3)):
            draw(
                texts.pop(), canvas.random.uniform(0.2, 0.8), canvas.random.uniform(0.2, 0.95), start_s, end_s
            )


def game_display(canvas):
    draw, number = canvas.pen(0.05), canvas.random.randint
    weapons = canvas.words("Iron Sword|PLASMA RIFLE|Longbow|SHOTGUN|Torch|GRENADE")
    for start_s, end_s in canvas.turns((0.7, 2.5)):
        draw(f"HEALTH {number(5, 100)}   ARMOR {number(0, 50)}", 0.03, 0.97, start_s, end_s, 1)
        draw(
            f"{['Score', 'Enemies remaining'][canvas.family.half]}: {number(10, 9999)}",
            0.5,
            0.03,
            start_s,
            end_s,
            8,
        )
        draw(f"{weapons.pop()} {number(1, 30)}/90", [0.85, 0.5][canvas.family.half], 0.9, start_s, end_s)


def chat(canvas):
    draw, said = canvas.pen(0.036), canvas.words(SPEECH["en"])
    users = canvas.words("pixel_fox|Nadia77|mossy|TheRealBo|k1te|Sam_plays")
    x, shown, rows = canvas.random.choice([0.02, 0.02, 0.55]), [], canvas.random.randint(3, 7)
    for start_s, end_s in canvas.turns((0.8, 2.5)):
        shown += [f"{users.pop()}: {said.pop()}" for _ in range(1 if shown else 2)]
        draw(r"\N".join(shown[-rows:]), x, 0.95, start_s, end_s, 1, extra=r"\q2")


def title_cards(canvas):
    draw, titles = canvas.pen(canvas.random.uniform(0.07, 0.11)), canvas.words(TITLES)
    on_black = canvas.random.random() < 0.6
    for start_s, end_s in canvas.turns((2, 3), (0, 1, 3) if on_black else (3, 6)):
        if on_black:
            canvas.cover("000000", start_s, end_s)
        draw(titles.pop(), 0.5, 0.5, start_s, end_s, 5)


def credits(canvas):
    if canvas.random.random() < 0.6:
        canvas.cover("000000")
    draw, names, roles = canvas.pen(0.05), canvas.words(NAMES), canvas.words(ROLES)
    if canvas.random.random() < 0.6:
        text = r"\N\N".join(rf"{roles.pop()}\N{names.pop()}" for _ in range(canvas.seconds + 6))
        draw(text, 0.5, 0.6, anchor=8, to=(0.5, 0.6 - 0.1 * canvas.seconds))
        return
    verbs = canvas.words("directed by|written by|music by|edited by|produced by|costumes by")
    y = canvas.random.choice([0.55, 0.85])
    for start_s, end_s in canvas.turns((2, 3), (0.3,)):
        draw(rf"{verbs.pop()}\N{names.pop()}", 0.5, y, start_s, end_s)


DECOYS = (
    *(logo, watermark, banner, headlines, ticker, name_captions, timer),
    *(slides, labels, game_display, chat, title_cards, credits),
)

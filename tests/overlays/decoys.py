"""Text on a video that is not subtitles."""

from tests.overlays.canvas import PLAIN


def logo(canvas):
    x, y, anchor = canvas.random.choice([(0.96, 0.05, 9), (0.04, 0.95, 1), (0.96, 0.95, 3)])
    canvas.pen(0.07)(canvas.words("logos")[0], x, y, anchor=anchor)


def watermark(canvas):
    text = canvas.words("watermarks")[0]
    canvas.pen(0.07)(text, 0.5, canvas.random.choice([0.55, 0.9]), extra=r"\alpha&HA0&")


def banner(canvas):
    canvas.pen(0.055)(canvas.words("banners")[0], 0.5, canvas.random.choice([0.86, 0.96]))


def headlines(canvas):
    draw, texts = canvas.pen(0.06), canvas.words("points")
    x, anchor = canvas.random.choice([(0.05, 1), (0.5, 2)])
    for start_s, end_s in canvas.turns((10, 14)):
        draw(texts.pop().upper(), x, 0.9, start_s, end_s, anchor)


def ticker(canvas):
    text = "  +++  ".join(canvas.words("points")[:24])
    canvas.pen(0.05)(text, 0, 0.98, anchor=1, to=(-0.15 * canvas.seconds, 0.98), extra=r"\q2")


def name_captions(canvas):
    draw, names, roles = canvas.pen(0.06), canvas.words("names"), canvas.words("roles")
    x, anchor = canvas.random.choice([(0.07, 1), (0.07, 1), (0.5, 2)])
    capitals, with_role = canvas.random.random() < 0.3, canvas.random.random() < 0.7
    for start_s, end_s in canvas.turns((2.5, 4), (0.5, 2, 6)):
        draw(names.pop().upper() if capitals else names.pop(), x, 0.84, start_s, end_s, anchor)
        if with_role:
            draw(roles.pop(), x, 0.9, start_s, end_s, anchor, scale=0.7)


def timer(canvas):
    draw = canvas.pen(0.06)
    shape, x = canvas.words("timers")[0], canvas.random.choice([0.5, 0.5, 0.7])
    for second in range(canvas.seconds + 1):
        draw(shape.format(*divmod(second + 47, 60)), x, 0.94, second, second + 1)


def slides(canvas):
    canvas.cover(ground := canvas.words("grounds")[0])
    draw, titles, points = canvas.pen(0.06, PLAIN), canvas.words("titles"), canvas.words("points")
    ink = r"\1c&H202020&" if int(ground[2:4], 16) > 128 else ""
    x, anchor = canvas.random.choice([(0.1, 4), (0.1, 4), (0.5, 5)])
    for start_s, end_s in canvas.turns((2, 5)):
        draw(titles.pop(), 0.5, 0.12, start_s, end_s, 5, scale=1.4, extra=ink)
        for row in range(canvas.random.randint(2, 4)):
            draw(points.pop(), x, 0.34 + 0.17 * row, start_s, end_s, anchor, extra=ink)


def labels(canvas):
    draw, texts = canvas.pen(0.06), canvas.words("labels")
    for start_s, end_s in canvas.turns((1.5, 3)):
        for _ in range(canvas.random.randint(1, 3)):
            draw(
                texts.pop(), canvas.random.uniform(0.2, 0.8), canvas.random.uniform(0.2, 0.95), start_s, end_s
            )


def game_display(canvas):
    draw, number = canvas.pen(0.05), canvas.random.randint
    weapons = canvas.words("weapons")
    counter, x = canvas.words("counters")[0], canvas.random.choice([0.85, 0.5])
    for start_s, end_s in canvas.turns((0.7, 2.5)):
        draw(f"HEALTH {number(5, 100)}   ARMOR {number(0, 50)}", 0.03, 0.97, start_s, end_s, 1)
        draw(f"{counter}: {number(10, 9999)}", 0.5, 0.03, start_s, end_s, 8)
        draw(f"{weapons.pop()} {number(1, 30)}/90", x, 0.9, start_s, end_s)


def chat(canvas):
    draw, said = canvas.pen(0.036), canvas.words("en")
    users = canvas.words("users")
    x, shown, rows = canvas.random.choice([0.02, 0.02, 0.55]), [], canvas.random.randint(3, 7)
    for start_s, end_s in canvas.turns((0.8, 2.5)):
        shown += [f"{users.pop()}: {said.pop()}" for _ in range(1 if shown else 2)]
        draw(r"\N".join(shown[-rows:]), x, 0.95, start_s, end_s, 1, extra=r"\q2")


def title_cards(canvas):
    draw, titles = canvas.pen(canvas.random.uniform(0.07, 0.11)), canvas.words("titles")
    on_black = canvas.random.random() < 0.6
    for start_s, end_s in canvas.turns((2, 3), (0, 1, 3) if on_black else (3, 6)):
        if on_black:
            canvas.cover("000000", start_s, end_s)
        draw(titles.pop(), 0.5, 0.5, start_s, end_s, 5)


def credits(canvas):
    if canvas.random.random() < 0.6:
        canvas.cover("000000")
    draw, names, roles = canvas.pen(0.05), canvas.words("names"), canvas.words("roles")
    if canvas.random.random() < 0.6:
        text = r"\N\N".join(rf"{roles.pop()}\N{names.pop()}" for _ in range(canvas.seconds + 6))
        draw(text, 0.5, 0.6, anchor=8, to=(0.5, 0.6 - 0.1 * canvas.seconds))
        return
    verbs = canvas.words("credits")
    y = canvas.random.choice([0.55, 0.85])
    for start_s, end_s in canvas.turns((2, 3), (0.3,)):
        draw(rf"{verbs.pop()}\N{names.pop()}", 0.5, y, start_s, end_s)


DECOYS = (
    *(logo, watermark, banner, headlines, ticker, name_captions, timer),
    *(slides, labels, game_display, chat, title_cards, credits),
)

"""The sample's pictures. Each scene draws on an 854 x 480 canvas at `t` seconds after its cut."""

import math
import random

WIDTH, HEIGHT = 854, 480


def _disc(pen, x, y, radius, colour):
    pen.ellipse((x - radius, y - radius, x + radius, y + radius), fill=colour)


def _backdrop(pen, sky, ground=None, horizon=0):
    pen.rectangle((0, 0, WIDTH, HEIGHT), fill=sky)
    if ground:
        pen.rectangle((0, horizon, WIDTH, HEIGHT), fill=ground)


def _cloud(pen, x, y):
    for dx, dy, radius in ((-40, 8, 26), (0, -6, 36), (42, 8, 27)):
        _disc(pen, x + dx, y + dy, radius, "white")


def _specks(pen, count, radius, colour, fall):
    scatter = random.Random(count)
    for _ in range(count):
        _disc(pen, scatter.randrange(WIDTH), (scatter.randrange(HEIGHT) + fall) % HEIGHT, radius, colour)


def house(pen, t):
    _backdrop(pen, "#9bd7ff", "#4caf50", 360)
    _cloud(pen, 90 + 25 * t, 80)
    _cloud(pen, 640 + 18 * t, 60)
    pen.rectangle((490, 95, 525, 180), fill="#6d4c41")
    pen.rectangle((280, 205, 570, 400), fill="#d32f2f")
    pen.polygon((245, 210, 425, 70, 605, 210), fill="#4e342e")
    pen.rectangle((395, 290, 455, 400), fill="#fff3e0")
    _disc(pen, 444, 348, 4, "black")
    for x in (305, 485):
        pen.rectangle((x, 245, x + 60, 305), fill="#b3e5fc", outline="white", width=5)
        pen.line((x + 30, 245, x + 30, 305), fill="white", width=4)
        pen.line((x, 275, x + 60, 275), fill="white", width=4)


def sailboat(pen, t):
    _backdrop(pen, "#ffb74d", "#1565c0", 300)
    _disc(pen, 740, 110, 52, "#fff59d")
    x, y = 300 + 14 * t, 335 + 5 * math.sin(2 * t)
    pen.line((x, y, x, y - 275), fill="#3e2723", width=7)
    pen.polygon((x + 8, y - 270, x + 8, y - 20, x + 165, y - 20), fill="white")
    pen.polygon((x - 8, y - 235, x - 8, y - 20, x - 125, y - 20), fill="white")
    pen.polygon((x - 165, y, x + 185, y, x + 125, y + 62, x - 115, y + 62), fill="#6d3b1e")
    for row in (405, 435, 465):
        wave = [(px, row + 6 * math.sin(px / 22 + 2 * t + row)) for px in range(0, WIDTH + 6, 6)]
        pen.line(wave, fill="#90caf9", width=4)


def rocket(pen, t):
    _backdrop(pen, "#0b1033")
    _specks(pen, 90, 2, "white", 30 * t)
    x, y = 427, 240 - 6 * t
    pen.polygon((x - 34, y + 110, x + 34, y + 110, x, y + 215 + 12 * math.sin(9 * t)), fill="#ff9800")
    pen.polygon((x - 17, y + 110, x + 17, y + 110, x, y + 170), fill="#ffee58")
    for side in (-1, 1):
        pen.polygon((x + 50 * side, y + 20, x + 112 * side, y + 140, x + 50 * side, y + 108), fill="#e53935")
    pen.rectangle((x - 52, y - 90, x + 52, y + 112), fill="#eceff1")
    pen.polygon((x - 52, y - 90, x, y - 190, x + 52, y - 90), fill="#e53935")
    _disc(pen, x, y - 30, 30, "#546e7a")
    _disc(pen, x, y - 30, 22, "#4fc3f7")


def snowman(pen, t):
    _backdrop(pen, "#8fa8c0", "#e8eef5", 380)
    for side in (-1, 1):
        pen.line((427 + 60 * side, 240, 427 + 165 * side, 180), fill="#5d4037", width=7)
    for y, radius in ((365, 95), (245, 72), (140, 52)):
        pen.circle((427, y), radius, fill="white", outline="#b0bec5", width=2)
    pen.rectangle((392, 30, 462, 98), fill="black")
    pen.rectangle((367, 90, 487, 102), fill="black")
    pen.rounded_rectangle((375, 180, 479, 200), 9, fill="#c62828")
    pen.rectangle((445, 190, 468, 262), fill="#c62828")
    for x, y in ((408, 128), (446, 128), (427, 230), (427, 262), (427, 335)):
        _disc(pen, x, y, 7, "black")
    pen.polygon((425, 139, 425, 156, 482, 151), fill="#fb8c00")
    _specks(pen, 70, 4, "white", 45 * t)


def car(pen, t):
    _backdrop(pen, "#c5f0d8", "#37474f", 290)
    for dash in range(7):
        left = (dash * 160 - 130 * t) % 1120 - 120
        pen.rectangle((left, 430, left + 85, 442), fill="white")
    x = 380 + 10 * t
    pen.polygon((x - 150, 250, x - 100, 160, x + 70, 160, x + 140, 250), fill="#fdd835")
    pen.rounded_rectangle((x - 230, 240, x + 235, 345), 32, fill="#fdd835")
    pen.polygon((x - 122, 240, x - 88, 176, x - 22, 176, x - 22, 240), fill="#4fc3f7")
    pen.polygon((x - 6, 240, x - 6, 176, x + 60, 176, x + 110, 240), fill="#4fc3f7")
    _disc(pen, x + 216, 278, 12, "white")
    for wheel in (x - 135, x + 135):
        _disc(pen, wheel, 348, 48, "black")
        _disc(pen, wheel, 348, 23, "#cfd8dc")


def fish(pen, t):
    _backdrop(pen, "#0288d1", "#d7c48a", 440)
    for root in (70, 130, 730, 795):
        weed = [(root + 12 * math.sin(y / 25 + 2 * t), y) for y in range(270, 456, 5)]
        pen.line(weed, fill="#1b7f3b", width=13, joint="curve")
    x, y = 400 + 12 * t, 220 + 8 * math.sin(2 * t)
    pen.polygon((x - 120, y, x - 235, y - 85, x - 205, y, x - 235, y + 85), fill="#ef6c00")
    pen.polygon((x - 70, y - 70, x - 45, y - 140, x + 50, y - 80), fill="#ef6c00")
    pen.ellipse((x - 150, y - 92, x + 150, y + 92), fill="#ff9800")
    pen.polygon((x + 15, y + 12, x - 55, y + 2, x - 40, y + 62), fill="#ef6c00")
    _disc(pen, x + 88, y - 24, 19, "white")
    _disc(pen, x + 92, y - 24, 10, "black")
    pen.arc((x + 95, y + 5, x + 155, y + 42), 50, 160, fill="black", width=4)
    for n in range(4):
        pen.circle((x + 185 + 9 * n, (y - 55 * n - 35 * t) % 220), 9 + 2 * n, outline="white", width=3)


def cactus(pen, t):
    _backdrop(pen, "#ffe0b2", "#dba548", 350)
    _disc(pen, 130 + 10 * t, 120 - 6 * t, 55, "#ff7043")
    green = "#2e7d32"
    pen.rounded_rectangle((387, 60, 467, 420), 40, fill=green)
    for box in ((280, 140, 332, 290), (280, 240, 420, 290), (522, 105, 574, 245), (440, 195, 574, 245)):
        pen.rounded_rectangle(box, 25, fill=green)
    for x, top, bottom in ((408, 95, 400), (446, 95, 400), (306, 165, 265), (548, 130, 220)):
        for y in range(top, bottom, 26):
            pen.line((x - 5, y - 6, x, y + 2, x + 5, y - 6), fill="#dcedc8", width=2)


def cake(pen, t):
    _backdrop(pen, "#4a148c", "#8d6e63", 390)
    pen.ellipse((195, 378, 659, 432), fill="white")
    for left, top, right, bottom in ((245, 285, 609, 405), (305, 190, 549, 288)):
        pen.rounded_rectangle((left, top, right, bottom), 14, fill="#f48fb1")
        pen.rounded_rectangle((left, top, right, top + 26), 12, fill="white")
        for x in range(left + 18, right - 10, 30):
            _disc(pen, x, top + 26, 15, "white")
    for n, x in enumerate(range(343, 520, 42)):
        pen.rectangle((x - 6, 120, x + 6, 190), fill="#4fc3f7")
        pen.ellipse((x - 10, 80 + 5 * math.sin(8 * t + n), x + 10, 118), fill="#ffca28")

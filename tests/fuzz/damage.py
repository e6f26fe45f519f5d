"""Seeded damage to JSON values and to text."""

ODD_VALUES = [
    *(
        None,
        True,
        0,
        -1,
        1e308,
        10**30,
        float("nan"),
        float("inf"),
        [],
        {},
        [[]],
        [None],
        {"a": 1},
        [1, 2, 3],
    ),
    *(
        "",
        " ",
        "A",
        "L999",
        "V1",
        "E1",
        "-00:01",
        "99:99",
        "1e9",
        "٣",
        "{{ 7*7 }}",
        "<b>",
        "a\nb",
        "x" * 3000,
    ),
]
ODD_TEXT = [
    '"',
    "'",
    ",",
    ";",
    "\t",
    "\n",
    "\n\n",
    "\r",
    " --> ",
    ":",
    "-",
    "9" * 40,
    "<",
    "{",
    "[",
    "é",
    "٣",
]


def damaged(value, draws):
    """A copy with one part replaced, dropped or doubled."""
    if not value or not isinstance(value, list | dict) or draws.random() < 0.05:
        return draws.choice(ODD_VALUES)
    copy = value.copy()
    key = draws.choice(list(copy)) if isinstance(copy, dict) else draws.randrange(len(copy))
    if (chance := draws.random()) < 0.1:
        del copy[key]
    elif chance < 0.2 and isinstance(copy, list):
        copy.append(copy[key])
    else:
        copy[key] = damaged(copy[key], draws)
    return copy


def mistyped(text, draws):
    for _ in range(draws.randint(1, 3)):
        at = draws.randrange(len(text))
        text = text[:at] + draws.choice(ODD_TEXT) + text[at + draws.randint(0, 4) :]
    return text

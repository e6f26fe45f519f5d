"""Meaningless but word-like text, so that two passages rarely share a phrase."""

ADJECTIVES = """
amber narrow dusty wooden quiet bright hollow woven rusty pale striped heavy tiny curved frozen golden
faded smooth crooked damp velvet copper silver broken tall round spotted plain sturdy folded painted
glossy tangled shallow steep marble leather purple orange crimson
""".split()
SEEN = """
lantern ladder basket curtain bridge kettle fence mirror wagon pillow barrel window statue carpet helmet
bucket shelf candle boat bench tower jacket garden bottle staircase umbrella crate rope chimney tray
blanket gate fountain saddle vase anchor wheel stool tent shovel
""".split()
SAID = """
promise weather journey cousin market winter secret dinner letter morning harvest lesson bargain rumour
holiday mistake village recipe ticket concert money doctor reason school season neighbour answer story
birthday river meeting message friend island evening habit favour wedding country price
""".split()
ACTIONS = """
lifts pushes carries turns drops wipes opens circles taps drags inspects covers shakes passes tilts
stacks
""".split()
THOUGHTS = """
remember expect prefer mention forget need doubt love miss choose fear plan
""".split()
NOISES = """
thud creak hum rattle chime whistle splash click rumble buzz clang rustle hiss crackle
""".split()
TEXTURES = """
low sharp soft distant rapid muffled rising steady brief harsh echoing uneven
""".split()


def seen_prose(rng, words):
    def sentence():
        first, second = (f"{rng.choice(ADJECTIVES)} {rng.choice(SEEN)}" for _ in range(2))
        return f"A {first} {rng.choice(ACTIONS)} the {second}."

    return " ".join(sentence() for _ in range(max(1, round(words / 7))))


def said_sentence(rng):
    """Ten words."""
    a, b, c = rng.sample(SAID, 3)
    return f"We {rng.choice(THOUGHTS)} the {a} {b}, and they {rng.choice(THOUGHTS)} your {c}."


def noise(rng):
    return f"A {' '.join(rng.sample(TEXTURES, 2))} {rng.choice(NOISES)}"

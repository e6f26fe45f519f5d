"""A model under evaluation whose answer shows what it was really sent."""

from .author import author


@author("EvalReply")
def answer(prompt, schema, media):
    """A for both senses, B for sound, C for picture, no letter for nothing. A count is the seconds."""
    if not media:
        return {"answer": "Cannot determine"}
    if "\nA. " not in prompt:
        return {"answer": f"{media[0].duration_s:.0f}"}
    letter = "B" if not media[0].has_video else "A" if media[0].has_audio else "C"
    return {"answer": f"A man is cooking, so the answer is {letter}"}

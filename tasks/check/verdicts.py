"""The rule that turns what a judge got into a verdict. How sure it says it was plays no part."""

from ...schemas.errors import VideoError
from ...schemas.judging import Answer, Graded
from ...schemas.settings.checks import CheckSettings
from ...schemas.verdict import Verdict
from ...schemas.writing import FAMILY_SIZE
from .judge import AnswerRequest

_WITH = {
    "none": "from its wording alone",
    "audio": "from the sound alone",
    "visual": "from the picture alone",
    "both": "with sound and picture",
}
_MAX_QUOTED = 300


def odds_limit(options: int, settings: CheckSettings) -> float:
    """`checks.max_odds` is for four options. Other numbers get the same share of the way from chance to 1."""
    lead = (settings.max_odds - 1 / FAMILY_SIZE) / (1 - 1 / FAMILY_SIZE)
    return round(1 / options + lead * (1 - 1 / options), 3)


def verdict_on(
    request: AnswerRequest,
    answer: Answer | VideoError,
    graded: Graded | VideoError | None,
    settings: CheckSettings,
) -> Verdict:
    """`graded` is None for a multiple-choice item, and for an open one that the judge could not answer."""
    item, check = request.item, request.check
    if isinstance(graded, Graded) and graded.grade == "refusal":
        graded = VideoError("refused", "The judge refused to answer.")
    if isinstance(error := answer, VideoError) or isinstance(error := graded, VideoError):
        return Verdict(check=check.name, outcome="error", reason=error.message, proof={"cause": error.cause})
    assert isinstance(answer, Answer) and not isinstance(graded, VideoError)

    must_fail, proof = check.must == "fail", {"judge": request.role}
    if item.options:
        value = answer.odds[item.options.index(item.answer)]
        threshold = odds_limit(len(item.options), settings) if must_fail else settings.min_full_odds
        got_it = value > threshold if must_fail else value >= threshold
        given = item.options[answer.odds.index(max(answer.odds))]
        proof |= {"odds": dict(zip(item.options, answer.odds, strict=True))}
    else:
        value, threshold, given = graded.grade if graded else "wrong", None, answer.answer
        # Where a cue points at a moment, half an answer has found it.
        got_it = value == "correct" or (value == "partial" and must_fail and item.cue_id is not None)

    reason, senses = answer.reason[:_MAX_QUOTED], _WITH[check.view.senses]
    if must_fail and got_it:
        reason = f"It was answered {senses}: {reason}"
    elif not (must_fail or got_it):
        came_out = (
            f'came out as "{given[:_MAX_QUOTED]}"' if given and given != item.answer else "was not clear"
        )
        reason = f"The answer {senses} {came_out}: {reason}"
    return Verdict(
        check=check.name,
        outcome="reject" if got_it == must_fail else "pass",
        reason=reason,
        value=value,
        threshold=threshold,
        proof=proof | {"answer": given[:_MAX_QUOTED]},
    )

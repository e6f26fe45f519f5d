"""Why a request is turned down. The message is shown to the reviewer."""

from collections.abc import Sequence
from typing import Any

from ..schemas.errors import CluereelError


class Refused(CluereelError):
    status = 422


class NotFound(Refused):
    status = 404


class Outdated(Refused):
    status = 409


_FIELDS = {
    "start_s": "start time",
    "end_s": "end time",
    "query_s": "query time",
    "response_s": "response time",
}
_DEMANDS = {
    "missing": "is missing",
    "string_too_short": "is empty",
    "string_too_long": "may have at most {max_length:,} characters",
    "string_pattern_mismatch": "holds a character that cannot be shown",
    "too_long": "may have at most {max_length} entries",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than_equal": "must be at most {le:,.0f}",
    "literal_error": "must be {expected}",
    **dict.fromkeys(("float_type", "float_parsing", "finite_number", "int_parsing"), "must be a number"),
}


def invalid_form(faults: Sequence[Any]) -> Refused:
    """Says the first of pydantic's faults in a reviewer's words."""
    fault = faults[0]
    match fault["loc"][1:]:
        case ("reviewer", *_):
            subject = "The reviewer's name"
        case (part, int(index), name):
            subject = f"The {_FIELDS.get(name, name)} of {part} {index + 1}"
        case (str(name), *_):
            subject = f"The {_FIELDS.get(name, name).replace('_', ' ')}"
        case _:
            subject = "The request"
    return Refused(f"{subject} {_DEMANDS.get(fault['type'], 'is not valid').format(**fault.get('ctx', {}))}.")

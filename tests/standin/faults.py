"""Trouble on request: scripted, or at a seeded rate."""

import random
from collections import Counter
from dataclasses import dataclass

from .refusals import REQUESTS_PER_DAY, REQUESTS_PER_MINUTE, Refusal, exhausted

REFUSALS = {
    "402": lambda: Refusal(402, "PAYMENT_REQUIRED", "Your prepayment credits are depleted."),
    "429": lambda: exhausted({REQUESTS_PER_MINUTE: 1000}, 0.1),
    "429_daily": lambda: exhausted({REQUESTS_PER_MINUTE: 1000, REQUESTS_PER_DAY: 10_000}, 2),
    "500": lambda: Refusal(500, "INTERNAL", "An internal error has occurred."),
    "503": lambda: Refusal(503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
}
# `reset` drops the connection before any work. `lost` drops it, and `hang` keeps it, after billed work.
# `late_500` is an error that comes after the work.
CONNECTION_FAULTS = {"reset", "lost", "hang", "late_500"}
# HTTP 200 all the same. `thinking` spends the whole output limit on thought.
REPLY_FAULTS = {"blocked", "empty", "cut_off", "thinking", "not_json"}
KINDS = {*REFUSALS, *CONNECTION_FAULTS, *REPLY_FAULTS, "failed"}
# `failed` applies to `processing` (of an upload) and to `batch_run` (a whole job).
TARGETS = {
    *("generate", "upload", "processing", "delete"),
    *("batch_create", "batch_run", "batch_poll", "batch_download"),
}


@dataclass(frozen=True)
class Canned:
    """An exact reply, such as a recorded one. It is not billed."""

    status: int
    body: dict | str


@dataclass
class _Scripted:
    fault: object
    times: float
    on: str
    when: str


class Faults:
    def __init__(self, options):
        self._options = options
        self._scripted = []
        self._tries = Counter()

    def add(self, fault, times, on, when):
        if on not in TARGETS or (isinstance(fault, str) and fault not in KINDS):
            raise ValueError(f"no fault {fault!r} on {on!r}; there are {sorted(KINDS)} on {sorted(TARGETS)}")
        self._scripted.append(_Scripted(fault, float("inf") if times is None else times, on, when))

    def clear(self):
        self._scripted = []

    def scripted(self, on, text=""):
        for entry in self._scripted:
            if entry.times > 0 and entry.on == on and entry.when in text:
                entry.times -= 1
                return entry.fault
        return None

    def for_prompt(self, prompt):
        """A random fault depends on the request and its try, so the order of arrival does not matter."""
        if fault := self.scripted("generate", f"{prompt.model}\n{prompt.title}\n{prompt.text}"):
            return fault
        options = self._options
        if options.fault_rate:
            draw = random.Random(f"{options.seed} {prompt.fingerprint} {self._tries[prompt.fingerprint]}")
            if draw.random() < options.fault_rate:
                self._tries[prompt.fingerprint] += 1
                return draw.choice(options.fault_kinds.split(","))
            del self._tries[prompt.fingerprint]
        return None

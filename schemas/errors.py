"""Every way that work can end early, by how far the consequence reaches."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `--help` imports this module, and should not wait for pydantic.
    from .verdict import Verdict


class CluereelError(Exception):
    """An outcome with a message meant for the user."""


class UsageError(CluereelError):
    """Wrong usage, settings or set-up (such as a bad key). Stops the whole run; exit status 2."""


class CausedError(CluereelError):
    """Carries a short stable `cause`, by which `status` groups and `resume` selects."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(cause, message)
        self.cause = cause
        self.message = message

    def __str__(self) -> str:
        return self.message


class VideoError(CausedError):
    """Fails one video. The run goes on."""


class Paused(CausedError):
    """A budget, quota or throttle was reached. The video stays pending; exit status 3."""


class Deferred(Paused):
    """A request waits in a Batch job. The video stays pending until the reply is stored."""


class Rejected(CluereelError):
    """A video did not pass a filter. Not a failure."""

    def __init__(self, verdicts: list["Verdict"]) -> None:
        super().__init__(verdicts)
        self.verdicts = verdicts

    def __str__(self) -> str:
        return "; ".join(verdict.describe() for verdict in self.verdicts if verdict.outcome == "reject")


class Stopped(KeyboardInterrupt):
    """A signal stopped a flow."""

    def __init__(self, number: int) -> None:
        super().__init__()
        self.exit_status = 128 + number

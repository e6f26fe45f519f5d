"""Why a request is turned down. The message is shown to the reviewer."""

from ..schemas.errors import CluereelError


class Refused(CluereelError):
    status = 422


class NotFound(Refused):
    status = 404


class Outdated(Refused):
    status = 409

"""Decides who may talk to the app: known host names, its own pages, and holders of the token."""

import hmac
import ipaddress
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import Request
from fastapi.responses import HTMLResponse, JSONResponse, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..schemas.digest import digest
from ..schemas.errors import UsageError
from ..schemas.settings.review import ReviewSettings

STATIC = Path(__file__).with_name("static")
TOKEN_VARIABLE = "CLUEREEL_REVIEW_TOKEN"
SIGNED_IN_S = 30 * 24 * 3600
MAX_BODY_BYTES = 500_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


def required_token(settings: ReviewSettings) -> str | None:
    """It is no setting, because settings are stored and shown."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not token and _is_loopback(settings.host) and not settings.public_names:
        return None
    if not re.fullmatch(r"[!-~]{16,}", token):
        raise UsageError(
            f"To be reached from other machines the app needs a token in {TOKEN_VARIABLE}, of 16 or more "
            f"ASCII characters without spaces: export {TOKEN_VARIABLE}=$(openssl rand -hex 16)"
        )
    return token


def cookie_for(token: str, location: str) -> tuple[str, str]:
    """Its name and value. Browsers share a host's cookies among its ports, so each workspace has a name."""
    return f"cluereel_review_{digest(location, length=12)}", hmac.new(
        token.encode(), b"review cookie", "sha256"
    ).hexdigest()


class AccessControl:
    def __init__(self, app: ASGIApp, settings: ReviewSettings, token: str | None, location: str) -> None:
        self._app = app
        self._token = token
        self._location = location
        self._public = {name.lower() for name in settings.public_names}
        self._names = {"localhost", settings.host.lower(), *self._public}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> Response | None:
        headers, path, reads = request.headers, request.scope["path"], request.method in ("GET", "HEAD")
        if not self._is_ours(_host_name(headers.get("host", ""))):
            return _refuse(403, "Unknown host name. Add it to review.public_names.")
        # A link from elsewhere may open the page, and do nothing else.
        if not (reads and path == "/") and not self._from_our_page(request):
            return _refuse(403, "Requests from other sites are refused.")
        if not (reads and path.startswith("/static/")) and not self._is_admitted(request):
            if path == "/":
                return HTMLResponse((STATIC / "sign-in.html").read_bytes(), 401)
            return _refuse(401, "The token is missing or wrong.")
        if reads:
            return None
        # No other site can send JSON without the browser asking us first.
        if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            return _refuse(415, "Send application/json.")
        length = headers.get("content-length", "")
        if (
            "transfer-encoding" in headers
            or not re.fullmatch(r"\d{1,9}", length)
            or int(length) > MAX_BODY_BYTES
        ):
            return _refuse(
                413, f"A request must state its length, and hold at most {MAX_BODY_BYTES:,} bytes."
            )
        return None

    def _is_ours(self, name: str) -> bool:
        """Another site can point a name of its own at us, but never an address."""
        return name in self._names or _is_loopback(name) or bool(self._token and _address(name))

    def _from_our_page(self, request: Request) -> bool:
        if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            return False
        if (origin := request.headers.get("origin")) is None:
            return True
        # A proxy may have rewritten the Host header.
        sender = origin.partition("://")[2].lower()
        return sender == request.headers["host"].lower() or sender in self._public

    def _is_admitted(self, request: Request) -> bool:
        if self._token is None:
            return True
        name, value = cookie_for(self._token, self._location)
        shown = (
            (request.headers.get("authorization", ""), f"Bearer {self._token}"),
            (request.cookies.get(name, ""), value),
        )
        return any(hmac.compare_digest(given.encode(), right.encode()) for given, right in shown)


def _refuse(status: int, message: str) -> Response:
    return JSONResponse({"detail": message}, status)


def _host_name(header: str) -> str:
    try:
        return (urlsplit(f"//{header}").hostname or "") if re.fullmatch(r"[\w.:\[\]-]+", header) else ""
    except ValueError:
        return ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    return name.lower() == "localhost" or bool((address := _address(name)) and address.is_loopback)

"""Turns whatever goes wrong in a call into the error that tells the dispatcher what to do."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
from google.auth import exceptions as auth_errors
from google.genai import errors as sdk_errors

from ...schemas.errors import Paused, UsageError, VideoError
from ..backend import RateLimited, Transient, redact
from .access import keys, uses_vertex

# A 400 about one of these would meet every request, so it stops the run instead of failing each video.
_ABOUT_SETTINGS = re.compile(r"thinking|service.?tier|\bflex\b|model name|unknown name", re.IGNORECASE)


class FileGone(Transient):
    """An upload has expired, was deleted or is not usable."""


class StoreFull(Transient):
    """The project's file store has no room."""


class NotFound(UsageError):
    """No such model, or no such job."""


@asynccontextmanager
async def calling(timeout_s: float, *, billed: bool = False) -> AsyncIterator[None]:
    """Every SDK call runs in here. Errors are raised `from None`: the SDK's own hold keys and upload URLs."""
    try:
        async with asyncio.timeout(timeout_s):
            yield
    except sdk_errors.APIError as error:
        raise classify(error.code, error.details) from None
    except TimeoutError:
        raise Transient(f"Gemini gave no answer within {timeout_s:g} s.", maybe_billed=billed) from None
    except (aiohttp.ClientConnectorError, auth_errors.TransportError) as error:
        raise Transient(f"Could not reach Gemini: {redact(error, *keys())}") from None
    except auth_errors.GoogleAuthError as error:
        raise no_credentials(error) from None
    except (aiohttp.ClientError, OSError, ValueError, KeyError) as error:
        # The last two are how the SDK reports a reply that it cannot read.
        problem = redact(f"{type(error).__name__}: {error}", *keys())
        raise Transient(f"The exchange with Gemini broke off ({problem}).", maybe_billed=billed) from None


def no_credentials(error: Exception) -> UsageError:
    return UsageError(
        f"Vertex needs credentials: run `gcloud auth application-default login`. {redact(error, *keys())}"
    )


def classify(code: int, body: Any) -> Exception:
    error = body.get("error", body) if isinstance(body, dict) else None
    error = error if isinstance(error, dict) else {"message": body}
    message = redact(error.get("message", ""), *keys())
    details = [detail for detail in error.get("details", []) if isinstance(detail, dict)]
    said = f"Gemini answered {code}: {message}"
    if code == 402 or (code == 429 and "credits are depleted" in message):
        return Paused("credit", f"The Gemini account has no credit left. {said}")
    if code == 429:
        return _classify_quota(details, said, says_zero="limit: 0," in str(error.get("message")))
    if code in (408, 409, 499) or code >= 500:
        return Transient(said, maybe_billed=code in (499, 504))
    if re.search(r"\bFile \S+ (or it may not exist|is not in an ACTIVE|not exist|not found)", message):
        return FileGone(said)
    if code in (401, 403) or any(str(detail.get("reason")).startswith("API_KEY") for detail in details):
        check = "your Vertex credentials and project" if uses_vertex() else "GEMINI_API_KEY"
        if len(set(keys())) > 1:
            check = "GOOGLE_API_KEY, which takes precedence over GEMINI_API_KEY"
        return UsageError(f"Gemini refused access: check {check}. {message}")
    if code == 404:
        return NotFound(
            f"The model is unknown or retired: choose another with --set models.ROLE.name=NAME. {said}"
        )
    if error.get("status") == "FAILED_PRECONDITION" or _ABOUT_SETTINGS.search(message):
        return UsageError(said)
    too_long = code == 413 or re.search(r"(token count|payload size).* exceeds", message)
    return VideoError("too_long" if too_long else "refused", said)


def _classify_quota(details: list[dict[str, Any]], said: str, *, says_zero: bool) -> Exception:
    """By quota id: the suggested delay is short for a daily quota and endless for a full store."""
    quotas = {
        # A value of zero is left out, and shows only in the message.
        str(violation.get("quotaId")): str(violation.get("quotaValue", "0" if says_zero else ""))
        for detail in details
        for violation in detail.get("violations", [])
    }
    if any("FileStorageBytes" in quota for quota in quotas):
        return StoreFull(said)
    # A model that the project may not use at all violates its daily quota too.
    if closed := next((q for q, value in quotas.items() if value == "0" and "PerDay" not in q), None):
        return UsageError(
            f"This Gemini project has no quota for the model ({closed}). "
            "Turn on billing, or choose another with --set models.ROLE.name=NAME."
        )
    if daily := next((quota for quota in quotas if "PerDay" in quota), None):
        return Paused(
            "quota", f"Gemini's daily quota is used up ({daily}). It resets at midnight Pacific time."
        )
    delays = (re.fullmatch(r"(\d+(?:\.\d+)?)s", str(detail.get("retryDelay"))) for detail in details)
    limits = {quota: int(value) for quota, value in quotas.items() if value.isdigit()}
    return RateLimited(
        said,
        retry_s=next((float(delay[1]) for delay in delays if delay), None),
        token_limit=min((limits[quota] for quota in limits if "Token" in quota), default=None),
        request_limit=min((limits[quota] for quota in limits if "Requests" in quota), default=None),
    )

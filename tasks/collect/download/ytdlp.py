"""The one place that calls yt-dlp. Every call blocks, and raises VideoError or Paused."""

import io
import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from yt_dlp import YoutubeDL
from yt_dlp.cookies import YoutubeDLCookieJar
from yt_dlp.networking.exceptions import HTTPError
from yt_dlp.utils import DownloadCancelled, PagedList, determine_ext, determine_protocol, sanitize_url

from ....schemas.errors import CausedError, Paused, UsageError, VideoError
from ....schemas.settings.download import DownloadSettings
from ....text.addresses import public
from ....text.tables import read_text
from ..urls import is_web

MAX_PAGE_BYTES = 32_000_000
MAX_REDIRECTS = 8
FIRST_BACKOFF_S = 1.0
Info = dict[str, Any]
_COOKIE_LINE = re.compile(
    r"#(?!HttpOnly_).*|(#HttpOnly_)?(\.[^\t]*\tTRUE|[^.\t][^\t]*\tFALSE)(\t[^\t]*){2}\t(\d+(\.\d+)?)?(\t[^\t]*){2}"
)
# In order: a throttling message can begin with "Video unavailable", and an age gate with "Sign in".
_CAUSES = {
    "throttled": r"not a bot|try again later|captcha|likely being blocked|rate.?limit|too many requests"
    r"|http error 429|anti-bot",
    "live": r"live event will begin|premieres? in|premiere will begin",
    "gone": r"http error (404|410|451)|private video|video is private|video unavailable|does not exist"
    r"|been (removed|terminated)|no longer available|(video|content) (is not|isn.t|is un) ?available"
    r"|members.only|join this channel|confirm your age|age.restricted|\bdrm\b"
    r"|in your country|geo.?restrict|from your location",
    "forbidden": r"http error 40[13]|login required|log in|sign in",
    "no_video": r"unsupported url|no video formats|no video could be found",
}
_ADVICE = {
    "throttled": "Downloads are paused. Wait an hour or so, then `cluereel resume`.",
    "forbidden": "If the site wants a login, set download.cookies_file.",
}


def classify(message: str) -> CausedError:
    """Tells a video that is gone from a site that is throttling, by yt-dlp's message."""
    said = re.sub(r"^(ERROR: )?(\[[\w:.]+\] (\S+: )?)?", "", re.sub(r"\x1b\[[\d;]*m", "", message).strip())
    said = re.split(r" \(caused by |; please report this| Use --cookies|\nYou might want", said)[0]
    words = re.sub(r"\S+://\S+", "", said).lower()  # An address may hold any of these words.
    cause = next((cause for cause, pattern in _CAUSES.items() if re.search(pattern, words)), "download")
    # Connection errors quote the path and query without the host.
    said = re.sub(r"(?<=url: )/\S*", lambda path: public(f"http://{path[0]}")[7:], public(f" {said}"))
    explained = f"{' '.join(said.split())[:300].rstrip('.')}. {_ADVICE.get(cause, '')}".strip()
    return Paused(cause, explained) if cause == "throttled" else VideoError(cause, explained)


def is_playlist(info: Info) -> bool:
    return info.get("_type") in ("playlist", "multi_video")


def completed(stream: Info) -> Info:
    """Extractors may leave out a format's scheme and extension, which yt-dlp's own processing fills in."""
    url = sanitize_url(stream.get("url") or "") or ""
    return stream | {"url": url, "ext": stream.get("ext") or determine_ext(url).lower()}


def protocol_of(stream: Any) -> str:
    """Plain `m3u8` would be downloaded by ffmpeg."""
    protocol = determine_protocol(stream)
    return "m3u8_native" if protocol == "m3u8" else protocol


class Client:
    """For use from several threads. Once a site throttles, it sends no further request to any site."""

    def __init__(self, settings: DownloadSettings) -> None:
        self.settings = settings
        self.throttle: Paused | None = None
        self.cookies = _load_cookies(settings.cookies_file)
        self._local = threading.local()

    def check(self) -> None:
        if self.throttle:
            raise Paused(self.throttle.cause, self.throttle.message)

    def extract(self, url: str) -> Info:
        """What is at the URL: a video, or a playlist whose entries are not yet looked up."""
        for attempt in range(self.settings.retries):  # yt-dlp retries downloads, but not most look-ups.
            try:
                return self._extract(url)
            except VideoError as error:
                if error.cause != "download":
                    raise
            time.sleep(backoff_s(attempt))
        return self._extract(url)

    def _extract(self, url: str) -> Info:
        outer: Info = {}
        with self._session(MAX_PAGE_BYTES) as session:
            info: Info = {"_type": "url", "url": url}
            for _ in range(MAX_REDIRECTS):
                url = urljoin(url, info["url"])
                info = session.extract_info(url, download=False, ie_key=info.get("ie_key"), process=False)
                if info.get("_type") not in ("url", "url_transparent"):
                    return info | outer | {"final_url": url}
                if not is_web(urljoin(url, info["url"])):
                    raise VideoError("no_video", "The page points to something that is not a web address.")
                if info["_type"] == "url_transparent":  # The embedding page describes the video.
                    own = ("_type", "url", "ie_key", "id", "formats", "direct")
                    outer = {k: v for k, v in info.items() if v is not None and k not in own} | outer
        raise VideoError("no_video", f"The page redirects more than {MAX_REDIRECTS} times.")

    def extract_video(self, url: str) -> Info:
        info = self.extract(url)
        if is_playlist(info):
            if not self.entries(info, 1):
                raise VideoError("no_video", "The page or playlist holds no video.")
            raise VideoError("playlist", "It is a playlist. Name it to `cluereel run` to list its videos.")
        return info

    def entries(self, playlist: Info, most: int) -> list[Info]:
        """Later pages of a playlist are requested only here."""
        with self._session(MAX_PAGE_BYTES):
            entries = playlist.get("entries") or []
            if isinstance(entries, PagedList):
                entries = entries.getslice(0, most)
            return [entry for _, entry in zip(range(most), entries, strict=False) if entry]

    def save(
        self,
        stream: Info,
        target: Path,
        most_bytes: int,
        cancel: threading.Event | None = None,
        *,
        optional: bool = False,
    ) -> None:
        """Download one format or caption track. `target` exists only once it is whole.

        Throttling of an `optional` download raises Paused without holding back any other.
        """
        with self._session(most_bytes, cancel, optional=optional) as session:
            session.total_limit = most_bytes
            headers = {**session.params["http_headers"], **(stream.get("http_headers") or {})}
            success, _ = session.dl(
                str(target), {**stream, "protocol": protocol_of(stream), "http_headers": headers}
            )
        if not success or not target.exists():
            raise VideoError("download", "The download did not finish.")

    @contextmanager
    def _session(
        self, most_bytes: int, cancel: threading.Event | None = None, *, optional: bool = False
    ) -> Iterator[Any]:
        self.check()
        # A session is slow to build and caches a platform's player, but serves one thread only.
        session = self._local.session = getattr(self._local, "session", None) or _Session(self)
        session.begin(most_bytes, cancel)
        try:
            yield session
        except Exception as error:  # Extractors raise whatever a changed page leads them to.
            failure = session.stopped_by or (
                error if isinstance(error, CausedError) else classify(str(error))
            )
            if isinstance(failure, Paused) and not optional:
                self.throttle = self.throttle or failure
            raise failure from None
        finally:
            # A look-up of a direct link reads only the headers, and the server would go on sending.
            while session.responses:
                session.responses.pop().close()


class _Session(YoutubeDL):
    """All traffic passes through `urlopen`, where it is held to the limits."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.responses: list[Any] = []
        self.cookiejar = client.cookies
        settings = client.settings
        backoff = {"http": backoff_s, "fragment": backoff_s, "extractor": backoff_s}
        options: Any = {
            "logger": _Silence(),
            "noprogress": True,
            "noplaylist": True,
            "proxy": os.environ.get("CLUEREEL_PROXY") or None,
            "socket_timeout": settings.silence_s,
            "retries": settings.retries,
            "fragment_retries": settings.retries,
            "extractor_retries": settings.retries,
            "retry_sleep_functions": backoff,
            "skip_unavailable_fragments": False,
            # yt-dlp would hand some remote manifests to ffmpeg, which has no limits and can open local files.
            "ffmpeg_location": os.path.join(os.devnull, "none"),
            "js_runtimes": {"deno": {"path": _deno()}},
            "extractor_args": {"youtube": {"skip": ["translated_subs"]}},
        }
        self.begin(MAX_PAGE_BYTES, None)
        super().__init__(options)

    def begin(self, most_bytes: int, cancel: threading.Event | None) -> None:
        self.reply_limit, self.total_limit, self.total_bytes = most_bytes, float("inf"), 0
        self.deadline = time.monotonic() + self.client.settings.timeout_s
        self.cancel = cancel
        self.stopped_by: CausedError | None = None

    def urlopen(self, req: Any) -> Any:
        self._check(0)
        if self.client.throttle:
            self._stop(Paused(self.client.throttle.cause, self.client.throttle.message))
        if not is_web(req if isinstance(req, str) else getattr(req, "url", None) or req.full_url):
            self._stop(VideoError("no_video", "The page points to something that is not a web address."))
        try:
            response = super().urlopen(req)
        except HTTPError as error:
            if error.status == 429:  # yt-dlp would retry it at once, or go on without the reply.
                self._stop(classify(str(error)))
            raise
        self._meter(response)
        self.responses = [*(earlier for earlier in self.responses if not earlier.closed), response]
        return response

    def _meter(self, response: Any) -> None:
        read, received = response.read, 0

        def metered(amount: int | None = None) -> bytes:
            nonlocal received
            if amount is None or amount < 0:
                return b"".join(iter(lambda: metered(1 << 16), b""))
            data = b"" if response.closed else read(amount)
            received += len(data)
            self.total_bytes += len(data)
            self._check(received)
            return data

        response.read = metered

    def _check(self, reply_bytes: int) -> None:
        if reply_bytes > self.reply_limit or self.total_bytes > self.total_limit:
            self._stop(
                VideoError(
                    "too_large", f"The site sent more than the limit of {self.reply_limit / 1e6:g} MB."
                )
            )
        if time.monotonic() > self.deadline or (self.cancel and self.cancel.is_set()):
            self._stop(VideoError("timeout", "The download took longer than download.timeout_s."))

    def _stop(self, failure: CausedError) -> None:
        self.stopped_by = failure
        raise DownloadCancelled  # The one error that yt-dlp never retries.


class _Silence:
    """yt-dlp's messages quote whole URLs, secrets included. Its errors are raised as well."""

    def debug(self, message: str) -> None:
        pass

    warning = error = debug


def backoff_s(n: int) -> float:
    return min(FIRST_BACKOFF_S * 2**n, 30)


def _deno() -> str | None:
    """YouTube needs it, and under `uv tool` or a service its folder is not on PATH."""
    from deno import find_deno_bin

    return find_deno_bin()


def _load_cookies(file: str | None) -> Any:
    jar: Any = YoutubeDLCookieJar()
    if file:
        text = read_text(Path(file).expanduser())
        # Checked here, since yt-dlp would print a faulty line, and the cookie with it.
        for number, line in enumerate(text.splitlines(), 1):
            if line.strip() and not _COOKIE_LINE.fullmatch(line):
                raise UsageError(f"{file}, line {number}: not a cookie in Netscape format (cookies.txt).")
        jar.load(io.StringIO(f"# Netscape HTTP Cookie File\n{text}"))
    return jar

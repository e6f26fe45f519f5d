"""A video site on loopback for real yt-dlp: search, watch pages, feeds, files, DASH, HLS and faults.

`python -m tests.video_site --port N` serves a small catalogue until it is interrupted.
"""

import argparse
import json
import mimetypes
import re
import tempfile
import threading
from dataclasses import dataclass
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from tests.clips import make_clip, run_ffmpeg

TYPES = {".mpd": "application/dash+xml", ".m3u8": "application/vnd.apple.mpegurl", ".ts": "video/mp2t"}


@dataclass
class Video:
    name: str
    file: str  # Under /files/.
    tags: list[str]
    channel: str
    seconds: float


@dataclass
class Seen:
    path: str
    query: dict
    headers: dict


class VideoSite:
    """`faults[path]` is a list, used up one request at a time; its last entry stays.

    An entry is a status, None (serve it), "cut" (break off halfway), "short" (the same, with no length
    stated) or "stall".
    """

    def __init__(self, folder, port=0):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.videos = {}
        self.faults = {}
        self.requests = []
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.site = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.search = f"{self.url}/search?q={{query}}&n={{count}}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def add(self, name, tags=(), channel=None, file=None, seconds=6, **clip):
        """Lists a video, made here unless `file` names one. Returns the URL of its page."""
        if file is None:
            file = make_clip(self.folder / f"{name}.mp4", seconds, seed=len(self.videos), **clip).name
        self.videos[name] = Video(name, file, list(tags), channel or f"{name} channel", seconds)
        return f"{self.url}/watch/{name}"

    def add_stream(self, name, kind, sizes, languages=("eng",), seconds=6):
        """A DASH or HLS manifest with a picture of each size and separate sound tracks. Returns its URL."""
        folder = self.folder / name
        clips = [make_clip(folder / f"{n}.mp4", seconds, size=size) for n, size in enumerate(sizes)]
        command = [word for clip in clips for word in ("-i", clip)]
        command += [word for n in range(len(sizes)) for word in ("-map", f"{n}:v")]
        for n, language in enumerate(languages):
            command += ["-map", "0:a", f"-metadata:s:a:{n}", f"language={language}"]
        if kind == "dash":
            run_ffmpeg(*command, "-c", "copy", "-f", "dash", "-seg_duration", 2, "index.mpd", cwd=folder)
            return f"{self.url}/files/{name}/index.mpd"
        variants = [f"v:{n},agroup:sound" for n in range(len(sizes))]
        variants += [f"a:{n},agroup:sound,language:{language}" for n, language in enumerate(languages)]
        command += ["-c", "copy", "-f", "hls", "-hls_time", 2, "-hls_playlist_type", "vod"]
        command += ["-var_stream_map", " ".join(variants), "-master_pl_name", "index.m3u8", "v%v.m3u8"]
        run_ffmpeg(*command, cwd=folder)
        return f"{self.url}/files/{name}/index.m3u8"

    def add_feed(self, name, links):
        (self.folder / name).write_text(feed((link, link, None) for link in links))
        return f"{self.url}/files/{name}"

    def paths(self, prefix):
        return [seen.path for seen in self.requests if seen.path.startswith(prefix)]

    def queries(self):
        return [seen.query["q"][0] for seen in self.requests if seen.path == "/search"]

    def page(self, path, query):
        if path == "/search":
            count = int(query.get("n", [20])[0])
            start = count * (int(query.get("page", [1])[0]) - 1)
            hits = [video for video in self.videos.values() if query["q"][0] in video.tags]
            items = ((f"{self.url}/watch/{v.name}", v.name, v.seconds) for v in hits[start : start + count])
            return feed(items).encode(), "application/rss+xml"
        if video := self.videos.get(path.removeprefix("/watch/")):
            facts = {
                "@context": "https://schema.org",
                "@type": "VideoObject",
                "name": video.name,
                "author": video.channel,
                "keywords": ",".join(video.tags),
                "duration": f"PT{video.seconds}S",
                "contentUrl": f"{self.url}/files/{video.file}",
            }
            script = f'<script type="application/ld+json">{json.dumps(facts)}</script>'
            return f"<!DOCTYPE html><html><title>{video.name}</title>{script}</html>".encode(), "text/html"
        file = self.folder / path.removeprefix("/files/")
        if path.startswith("/files/") and ".." not in path and file.is_file():
            kind = TYPES.get(file.suffix) or mimetypes.guess_type(file)[0] or "application/octet-stream"
            return file.read_bytes(), kind
        return None


def feed(items):
    entries = "".join(
        f"<item><title>{escape(title)}</title><link>{escape(link)}</link>"
        + (f"<itunes:duration>{seconds}</itunes:duration>" if seconds else "")
        + "</item>"
        for link, title, seconds in items
    )
    namespace = 'xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"'
    return f'<?xml version="1.0"?><rss version="2.0" {namespace}><channel>{entries}</channel></rss>'


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, address = self.server.site, urlsplit(self.path)
        path, query = unquote(address.path), parse_qs(address.query)
        site.requests.append(Seen(path, query, dict(self.headers)))
        faults = site.faults.get(path) or [None]
        fault = faults.pop(0) if len(faults) > 1 else faults[0]
        page = site.page(path, query)
        if isinstance(fault, int) or page is None:
            self.send_error(fault if isinstance(fault, int) else 404)
            return
        body, kind = page
        asked = re.match(r"bytes=(\d+)-", self.headers.get("Range", ""))
        start = int(asked[1]) if asked else 0
        self.send_response(206 if asked else 200)
        self.send_header("Content-Type", kind)
        if asked:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        if fault != "short":
            self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        try:
            self.wfile.write(body[start : (start + len(body)) // 2 if fault else None])
        except ConnectionError:
            return  # A look-up hangs up after the headers.
        if fault == "stall":
            site.closing.wait(30)

    def log_message(self, *_):
        pass


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0)
    with tempfile.TemporaryDirectory() as folder, VideoSite(folder, parser.parse_args().port) as site:
        for n, tags in enumerate([("vlog", "sourdough"), ("news", "tides"), ("sourdough",), ("tides",)] * 2):
            site.add(f"clip{n}", tags, size=(854, 480))
        print(f"collect.search={site.search}", flush=True)
        site.closing.wait()


if __name__ == "__main__":
    main()

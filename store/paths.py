"""Every path of a workspace, relative to its root. docs/workspace.md says what each holds.

These are part of the workspace format: what was stored under a path is lost when the path changes.
"""

from ..schemas.script import Span

MANIFEST = "workspace.json"
RECORDS = "records"
VIDEOS = "videos"
REVIEWS = "reviews"
SETUPS = "setups"
ORIGINALS = "originals"
FOOTAGE = "footage"
OVERLAPS = "overlaps"
SPLITS = "splits"
BATCHES = "batches"
PILOTS = "pilots"
EVALS = "evals"
RELEASES = "releases"
RELEASED = "released"
EXPORTED_ITEMS = "exported/items"
EXPORTED_RELEASES = "exported/releases"
REMOVED = "removed"
SPENT = "spent"
INDEX = "index"
SENSE_SCORES = "evals/senses"
EVAL_PREFIX = "eval-"  # Of a folder under VIDEOS that holds only the replies of `eval` and `audit`.
CONTENT_IDS = "sources/content_ids.json"
BLOCKED_VIDEOS = "sources/blocked/videos.json"
SOURCE_LISTS = "sources/lists"
COUNTERS = "counters/counters.sqlite"
COUNTERS_TOKEN = "counters/token"

# Inside a video's folder, for `video()` and `Job.path()`.
SCRIPT = "script.json"
SCRIPT_MARKDOWN = "script.md"
SCRIPT_CAPTIONS = "script.vtt"
QUESTIONS = "questions.json"
STREAMING = "streaming.json"
LABELS = "labels.json"
DIALOGUES = "dialogues.json"
PLAYABLE = "playable.mp4"
DOWNLOAD_PREFIX = "original."
PROOF_PREFIX = "proof-"
REPLIES = "replies"
STAGES = "stages"
JUDGEMENTS = "judgements"
SUBJECT = "subject.txt"  # In a folder of `eval`: the name of the video that it is about.
RECORD = "record.json"  # As a spare, and beside the results of a pilot.


def entry(folder: str, name: str) -> str:
    """One of the JSON files that a folder such as RECORDS or JUDGEMENTS consists of."""
    return f"{folder}/{name}.json"


def record(video_id: str) -> str:
    return entry(RECORDS, video_id)


def video(video_id: str, name: str = "") -> str:
    """A file or folder of the video, or its own folder."""
    return f"{VIDEOS}/{video_id}/{name}".rstrip("/")


def spare(video_id: str, name: str) -> str:
    """The second copy of a file that could not be made again."""
    return video(video_id, f"{STAGES}/spare-{name}")


def released(video_id: str, checksum: str = "") -> str:
    """One frozen version of the video, or the folder of all."""
    return entry(f"{RELEASED}/{video_id}", checksum) if checksum else f"{RELEASED}/{video_id}"


def reply(video_id: str, key: str) -> str:
    return video(video_id, entry(REPLIES, key))


def stage(name: str, key: str) -> str:
    """Inside a video's folder."""
    return entry(STAGES, f"{name}-{key}")


def judgements(episode: Span | None) -> str:
    """Inside a video's folder. Each episode has its own, so that its gate reads no other's."""
    return f"{JUDGEMENTS}-{episode.start_s:.0f}-{episode.end_s:.0f}" if episode else JUDGEMENTS


def proxy(content: str) -> str:
    """Inside a video's folder."""
    return f"proxy-{content}.mp4"


def proof(check: str) -> str:
    """Inside a video's folder."""
    return f"{PROOF_PREFIX}{check}.jpg"


def decision(video_id: str, decision_id: str) -> str:
    return entry(f"{REVIEWS}/{video_id}", decision_id)


def searches(site: str) -> str:
    return entry("collect", f"searches-{site}")


def blocked_footage(file_id: str, decoder_version: object) -> str:
    return entry("sources/blocked", f"{file_id}-{decoder_version}")


def pilot(name: str) -> str:
    return f"{PILOTS}/{name}"


def pilot_report(folder: str) -> str:
    """`folder` is what `pilot()` gave."""
    return entry(folder, "report")


def pilot_result(folder: str, variant: str, video_id: str, name: str) -> str:
    return f"{folder}/{variant}/{video_id}/{name}"

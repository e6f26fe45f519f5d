"""What an export calls the file of a video or an episode, and the way back to the video's id."""

import re
from pathlib import PurePosixPath

from ..schemas.script import Episode

_EPISODE = re.compile(r"_\d+-\d+$")


def clip_name(video_id: str, episode: Episode | None) -> str:
    return f"{video_id}_{episode.start_s:.0f}-{episode.end_s:.0f}" if episode else video_id


def videos_meant(name: str) -> set[str]:
    """The ids that a question's video may stand for, when it is an id or a path inside an export."""
    path = PurePosixPath(name)
    return {name, *path.parts, path.stem, _EPISODE.sub("", path.stem)}

"""A request as a model meets it, whichever API brought it."""

import hashlib
import json
import re
from dataclasses import dataclass, replace
from functools import cached_property

CHARACTERS_PER_TOKEN = 4
_CACHE_BLOCK_CHARACTERS = 512


def count_tokens(text):
    return -(-len(text) // CHARACTERS_PER_TOKEN)


@dataclass
class Prompt:
    model: str
    parts: list  # Of str and SeenMedia.
    schema: dict | None
    max_output_tokens: int
    tier: str = "standard"
    temperature: float | None = None

    @cached_property
    def text(self):
        return "\n\n".join(part for part in self.parts if isinstance(part, str))

    @cached_property
    def media(self):
        return [part for part in self.parts if not isinstance(part, str)]

    @property
    def clips(self):
        """The media, with each run of frames that follow their times taken as one clip."""
        clips, second, in_run = [], None, False
        for part in self.parts:
            if isinstance(part, str):
                time = re.fullmatch(r"(\d+):(\d\d)", part)
                second = 60 * int(time[1]) + int(time[2]) if time else None
                in_run &= bool(time)
            elif second is None:
                clips.append(part)
                in_run = False
            else:
                earlier = clips.pop().digest if in_run else ""
                clips.append(replace(part, duration_s=second + 1.0, digest=earlier + part.digest))
                second, in_run = None, True
        return clips

    @property
    def title(self):
        return (self.schema or {}).get("title", "")

    @cached_property
    def schema_text(self):
        return json.dumps(self.schema, separators=(",", ":")) if self.schema else ""

    @cached_property
    def tokens_by_modality(self):
        return {
            "TEXT": sum(count_tokens(p) for p in [*self.parts, self.schema_text] if isinstance(p, str)),
            "VIDEO": sum(medium.video_tokens for medium in self.media),
            "AUDIO": sum(medium.audio_tokens for medium in self.media),
        }

    @property
    def tokens(self):
        return sum(self.tokens_by_modality.values())

    @cached_property
    def prefixes(self):
        """(hash, tokens) of each prefix that ends on a medium or a block of text. The schema is in none."""
        found, running, tokens = [], hashlib.blake2b(self.model.encode(), digest_size=8), 0
        for part in self.parts:
            if isinstance(part, str):
                size = _CACHE_BLOCK_CHARACTERS
                pieces = (part[start : start + size] for start in range(0, len(part), size))
                blocks = [(piece, count_tokens(piece)) for piece in pieces]
            else:
                blocks = [(part.digest, part.video_tokens + part.audio_tokens)]
            for content, count in blocks:
                running.update(content.encode(errors="replace"))
                tokens += count
                found.append((running.digest(), tokens))
        return found

    @cached_property
    def fingerprint(self):
        whole = self.prefixes[-1][0] + f"{self.schema_text}{self.max_output_tokens}".encode()
        return int.from_bytes(hashlib.blake2b(whole, digest_size=8).digest())

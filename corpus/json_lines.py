"""One row of JSON Lines."""

from typing import Any

import msgspec
import pydantic_core

# JSON allows these raw, but readers that split with `str.splitlines` break a row at them.
_LINE_BREAKS = [(mark.encode(), rb"\u%04x" % ord(mark)) for mark in "\x85\u2028\u2029"]
# Takes pydantic's models as well as msgspec's structs.
to_json = msgspec.json.Encoder(enc_hook=lambda record: msgspec.Raw(pydantic_core.to_json(record))).encode


def json_line(row: Any) -> bytes:
    line = to_json(row)
    if not line.isascii():
        for raw, escaped in _LINE_BREAKS:
            line = line.replace(raw, escaped)
    return line + b"\n"

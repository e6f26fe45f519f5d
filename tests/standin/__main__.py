"""python -m tests.standin --port N [--latency-s X]

GET /standin/totals gives the meter. POST /standin/options and /standin/inject take JSON.
"""

import argparse
import contextlib
import dataclasses
import threading

from cluereel.models.backend import allow_many_connections

from . import Options, StandIn

parser = argparse.ArgumentParser(prog="python -m tests.standin", description=__doc__)
parser.add_argument("--port", type=int, default=0)
for option in dataclasses.fields(Options):
    flag = "--" + option.name.replace("_", "-")
    parser.add_argument(flag, type=option.type, default=option.default, help="default: %(default)s")

allow_many_connections()
with StandIn(**vars(parser.parse_args())) as standin, contextlib.suppress(KeyboardInterrupt):
    print(f"GOOGLE_GEMINI_BASE_URL={standin.url} GEMINI_API_KEY={standin.env['GEMINI_API_KEY']}", flush=True)
    threading.Event().wait()

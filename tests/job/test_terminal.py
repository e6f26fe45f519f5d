"""What reaches the terminal once Prefect has set up logging. Each case needs a process of its own."""

import subprocess
import sys

import pytest

PROGRAM = """
import logging
from cluereel.flows.engine.server import silence_prefect
{own_setup}
silence_prefect()
import prefect.main
silence_prefect()
logging.getLogger("cluereel.api").warning("The gate cannot run.")
"""


@pytest.mark.parametrize("own_setup", ["", "logging.basicConfig()"])
def test_our_warnings_are_shown_once_after_a_flow(own_setup):
    command = [sys.executable, "-c", PROGRAM.format(own_setup=own_setup)]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stderr
    assert shown.count("The gate cannot run.") == 1

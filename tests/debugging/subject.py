"""The app and the enclave that these tests point tools at."""

import re
from pathlib import Path

from harness import BUILT

HERE = Path(__file__).resolve().parent
APP = BUILT / "subject_app"
PROGRAM = BUILT / "subject_program"


def line(mark: str, file: str = "enclave.c") -> str:
    """FILE:NUMBER of the line whose comment ends so."""
    lines = (HERE / file).read_text().splitlines()
    (number,) = (number for number, text in enumerate(lines, 1) if re.search(rf"[*:] {mark} \*/$", text))
    return f"{file}:{number}"

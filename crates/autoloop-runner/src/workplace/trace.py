"""Notes which lines of a project Python runs, and writes them as lcov.

autoloop puts this on PYTHONPATH as `sitecustomize` for one run of the gate.
"""

from __future__ import annotations

import atexit
import dis
import json
import os
import sys
import threading
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    Tracer = Callable[[FrameType, str, Any], Any]

HERE = os.path.dirname(os.path.abspath(__file__))
NOT_THE_PROJECTS = ("site-packages", "dist-packages", "node_modules")

with open(os.path.join(HERE, "wanted.json"), encoding="utf-8") as wanted_file:
    WANTED = json.load(wanted_file)
ROOT: str = os.path.realpath(WANTED["root"])
FILES: set[str] = {os.path.normpath(os.path.join(ROOT, path)) for path in WANTED["files"]}

lines_run: dict[str, set[int]] = {}
tracers: dict[str, Tracer | None] = {}


def tracer_for(name: str) -> Tracer | None:
    path = os.path.realpath(name)
    is_own = path.startswith(ROOT + os.sep) and not any(part in path for part in NOT_THE_PROJECTS)
    if not path.endswith(".py") or not (path in FILES if FILES else is_own):
        return None
    lines = lines_run.setdefault(path, set())

    def on_line(frame: FrameType, event: str, _: object) -> Tracer:
        if event == "line":
            lines.add(frame.f_lineno)
        return on_line

    return on_line


def on_call(frame: FrameType, _event: str, _: object) -> Tracer | None:
    name = frame.f_code.co_filename
    if name not in tracers:
        tracers[name] = tracer_for(name)
    return tracers[name]


def lines_that_can_run(code: CodeType) -> Iterator[int]:
    yield from (line for _, line in dis.findlinestarts(code) if line)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from lines_that_can_run(inner)


def write_report() -> None:
    # Another tracer, such as coverage.py, has taken this one's place, so lines are missing.
    if sys.gettrace() is not on_call:
        return
    sys.settrace(None)
    records = []
    for path, lines in list(lines_run.items()):
        try:
            with open(path, "rb") as source:
                code = compile(source.read(), path, "exec", dont_inherit=True)
        except (OSError, SyntaxError, ValueError):
            continue
        figures = "".join(f"DA:{line},{int(line in lines)}\n" for line in set(lines_that_can_run(code)))
        records.append(f"SF:{path}\n{figures}end_of_record\n")
    if records:
        with open(os.path.join(HERE, os.pardir, f"python-{os.getpid()}.lcov"), "a", encoding="utf-8") as report:
            report.write("".join(records))


def load_the_one_that_this_hides() -> None:
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != HERE]
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = ours


load_the_one_that_this_hides()
atexit.register(write_report)
threading.settrace(on_call)
sys.settrace(on_call)

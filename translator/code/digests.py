"""Digests of source files. `make shipped` records those of today's files as the shipped ones."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
SHIPPED = Path(__file__).with_name("shipped.json")

_LONG_STRING = r'"""[\s\S]*?"""|' r"'''[\s\S]*?'''"
# A docstring, a comment, or in the group any other string, inside which neither of those can begin.
_REMARK = re.compile(rf"""(?m)^ *(?:{_LONG_STRING})|#.*|({_LONG_STRING}|(["'])(?:\\.|[^\\\n])*?\2)""")


def digest(source: str) -> str:
    """Comments, docstrings and blank lines don't count, so a learner's notes in the margin change nothing."""
    lines = _REMARK.sub(r"\1", source).splitlines()
    code = "\n".join(line.rstrip() for line in lines if line.strip())
    return hashlib.sha256(code.encode()).hexdigest()[:16]


@cache
def sources() -> dict[str, str]:
    """The text of each file that the speed-ups count on, by its path in the package."""
    paths = [
        *sorted(PACKAGE.glob("model/**/*.py")),
        PACKAGE / "decoding/search.py",
        PACKAGE / "training/step.py",
    ]
    return {path.relative_to(PACKAGE).as_posix(): path.read_text("utf-8") for path in paths}


@cache
def shipped() -> dict[str, str]:
    return json.loads(SHIPPED.read_bytes())


@cache
def edited_files() -> dict[str, str]:
    """The digest of each file that differs from the shipped one. A new file counts once another imports it."""
    digests = {name: digest(text) for name, text in sources().items() if name in shipped()}
    return {name: found for name, found in digests.items() if found != shipped()[name]}


def record_as_shipped() -> None:
    SHIPPED.write_text(json.dumps({name: digest(text) for name, text in sources().items()}, indent=1) + "\n")

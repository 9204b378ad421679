"""What SRT and WebVTT share: blocks of lines, in which only a cue's text changes."""

import re
from collections.abc import Callable
from itertools import groupby

from translator.documents.markup import Malformed, Parts, from_lines

# A line with a dash or a voice tag is another speaker's.
_SPEAKER = re.compile(r"(?:<[^<>]*+>|\{[^{}]*+\}|\s)*+[-–—]|\s*+<v[ .]")


def rewrite_blocks(text: str, rewrite_block: Callable[[list[str], int], list[str]]) -> str:
    """`rewrite_block` takes the lines between two blank lines, and the number of the first."""
    results, number = [], 1
    for blank, group in groupby(text.split("\n"), key=lambda line: not line.strip()):
        lines = list(group)
        results += lines if blank else rewrite_block(lines, number)
        number += len(lines)
    return "\n".join(results)


def read_cue(lines: list[str], number: int) -> Parts:
    """The text of a cue, whose first line has that number in the file."""
    for offset, line in enumerate(lines):
        if "-->" in line:
            raise Malformed(number + offset, "there is no blank line before this cue")
    return from_lines(lines, lambda _, line: not _SPEAKER.match(line))

"""What SRT and WebVTT share: blocks of lines, in which only a cue's text changes."""

import re
from collections.abc import Callable
from itertools import groupby

from translator.documents.markup import Malformed, Parts, from_lines

_TIME = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,9})?"
TIMES = re.compile(rf"\s*+({_TIME})\s*+-->\s*+({_TIME})")
# A line with a dash or a voice tag is another speaker's.
_SPEAKER = re.compile(r"(?:<[^<>]*+>|\{[^{}]*+\}|\s)*+[-–—]|\s*+<v[ .]")


def rewrite_blocks(text: str, rewrite_block: Callable[[list[str], int], list[str]]) -> str:
    """`rewrite_block` takes the lines between two blank lines, and the number of the first."""
    lines = text.split("\n")

    def is_blank(at: int) -> bool:
        """YouTube's captions begin a cue's text with a line of spaces, which does not end the cue."""
        following = lines[at + 1 : at + 3]
        begins_text = lines[at] and "-->" in lines[at - 1] and "-->" not in "".join(following)
        return not (lines[at].strip() or begins_text)

    results: list[str] = []
    for blank, group in groupby(range(len(lines)), key=is_blank):
        places = list(group)
        block = [lines[at] for at in places]
        results += block if blank else rewrite_block(block, places[0] + 1)
    return "\n".join(results)


def read_cue(lines: list[str], number: int) -> Parts:
    """The text of a cue, whose first line has that number in the file."""
    for offset, line in enumerate(lines):
        if "-->" in line:
            raise Malformed(number + offset, "there is no blank line before this cue")
    return from_lines(lines, lambda before, line: bool(before.strip()) and not _SPEAKER.match(line))

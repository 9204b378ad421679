"""WebVTT subtitles. The header, notes, styles and regions stay as they are."""

from functools import partial
from html import escape, unescape

from translator.documents.formats.cues import TIMES, rewrite_cues
from translator.documents.markup import Languages, Malformed, Translate


def rewrite(text: str, translate: Translate, languages: Languages) -> str:
    if not text.startswith("WEBVTT"):
        raise Malformed(1, "it does not begin with WEBVTT")
    return rewrite_cues(text, translate, _head_length, unescape, partial(escape, quote=False))


def _head_length(lines: list[str], number: int) -> int | None:
    for length, line in enumerate(lines[:2], 1):  # a cue may have a name above its times
        if TIMES.match(line):
            return length
    if lines[0].startswith(("WEBVTT", "NOTE", "STYLE", "REGION")) and "-->" not in "".join(lines[1:]):
        return None
    raise Malformed(number, "a cue should begin here, after a blank line and with its times")

"""WebVTT subtitles. The header, notes, styles and regions stay as they are."""

from functools import partial
from html import escape, unescape

from translator.documents.formats.cues import TIMES, read_cue, rewrite_blocks
from translator.documents.markup import Languages, Malformed, Translate, join
from translator.documents.passage import Passage


def rewrite(text: str, translate: Translate, languages: Languages) -> str:
    if not text.startswith("WEBVTT"):
        raise Malformed(1, "it does not begin with WEBVTT")

    def rewrite_block(lines: list[str], number: int) -> list[str]:
        if not any(map(TIMES.match, lines[:2])):
            if lines[0].startswith(("WEBVTT", "NOTE", "STYLE", "REGION")) and "-->" not in "".join(lines[1:]):
                return lines
            raise Malformed(number, "a cue should begin here, after a blank line and with its times")
        head = 1 if "-->" in lines[0] else 2  # a cue may have a name above its times
        if not (payload := lines[head:]):
            return lines
        cue, parts = Passage(number + head), read_cue(payload, number + head)
        cue.add("\n".join(payload), *(unescape(part) if isinstance(part, str) else part for part in parts))
        return [*lines[:head], cue.translated(translate, partial(join, escape=partial(escape, quote=False)))]

    return rewrite_blocks(text, rewrite_block)

"""SubRip subtitles."""

from translator.documents.formats.cues import TIMES, rewrite_cues
from translator.documents.markup import Languages, Malformed, Translate


def rewrite(text: str, translate: Translate, languages: Languages) -> str:
    return rewrite_cues(text, translate, _head_length)


def _head_length(lines: list[str], number: int) -> int:
    if not (lines[1:] and lines[0].strip().isdigit() and TIMES.match(lines[1])):
        raise Malformed(number, "a cue should begin here, with its number and then its times")
    return 2

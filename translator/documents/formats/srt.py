"""SubRip subtitles."""

from translator.documents.formats.cues import TIMES, read_cue, rewrite_blocks
from translator.documents.markup import Languages, Malformed, Translate, join


def rewrite(text: str, translate: Translate, languages: Languages) -> str:
    def rewrite_block(lines: list[str], number: int) -> list[str]:
        if not (lines[1:] and lines[0].strip().isdigit() and TIMES.match(lines[1])):
            raise Malformed(number, "a cue should begin here, with its number and then its times")
        if len(lines) == 2:
            return lines
        return [*lines[:2], join(translate(read_cue(lines[2:], number + 2), number + 2))]

    return rewrite_blocks(text, rewrite_block)

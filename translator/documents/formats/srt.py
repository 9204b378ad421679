"""SubRip subtitles."""

from webvtt.srt import SRTCueBlock

from translator.documents.formats.cues import read_cue, rewrite_blocks
from translator.documents.markup import Languages, Malformed, Translate, join


def rewrite(text: str, translate: Translate, languages: Languages) -> str:
    def rewrite_block(lines: list[str], number: int) -> list[str]:
        if not SRTCueBlock.is_valid(lines):
            raise Malformed(number, "a cue should begin here, with its number and then its times")
        if len(lines) == 2:
            return lines
        return [*lines[:2], join(translate(read_cue(lines[2:], number + 2), number + 2))]

    return rewrite_blocks(text, rewrite_block)

"""SubRip subtitles."""

from webvtt.srt import SRTCueBlock

from translator.documents.formats.cues import read_cue, rewrite_blocks
from translator.documents.markup import Malformed, Translate, join


def rewrite(text: str, translate: Translate, language: str) -> str:
    def rewrite_block(lines: list[str], number: int) -> list[str]:
        if not SRTCueBlock.is_valid(lines):
            raise Malformed(number, "a cue should begin here, with its number and then its times")
        if not (payload := list(SRTCueBlock.from_lines(lines).payload)):
            return lines
        return [*lines[:2], join(translate(read_cue(payload, number + 2), number + 2))]

    return rewrite_blocks(text, rewrite_block)

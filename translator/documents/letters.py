"""Put back the few letters that a vocabulary lacks, where their neighbours leave little doubt.

T5 can't write "Ö" or "œ", and gives its unknown piece instead. `benchmarks/letters.py` measures these rules.
Marian's tokenizers turn "，" into ",", so its Chinese needs its punctuation back.
"""

import re
from collections.abc import Sequence

from translator.text.segmentation import HAN
from translator.text.tokenizer import GAP, Vocabulary

Rules = Sequence[tuple[str, re.Pattern[str]]]

_SENTENCE_START = r"(?:^|(?<=[.!?:«\"“–—-] )|(?<=[«\"“(]))"
# A letter, and the spellings that call for it, with _ in its place. The first rule that fits is taken.
_SPELLINGS = {
    "de": [
        ("Ö", r"\b_(?:ff|l(?!te|ple)|k[ou]|ster|stl|rt|d[ei]|se|sen|z[a-z]|fen|fter|sophag|stro|sterr)"),
        (
            "Ä",
            r"\b_(?:nder|hn|hre|r[gmzao]|u[ßs]|ngst|gy|g[äi]|lte|pfel|th|st(?:e\b|en|het)|qu|mt|cht|ck|tz|x)",
        ),
    ],
    "fr": [
        ("Ç", r"\b_(?=[aà]\b|['’]a)"),
        ("Ê", r"\b_(?=t(?:es|res?)\b)"),
        ("À", rf"{_SENTENCE_START}_(?= [^\W_])"),
        ("ë", r"(?<=[ao])_(?=l(?:le)?s?\b)|(?<=gu)_(?=s?\b)|(?<=[Cc]ano)_|(?<=itro)_"),
        ("œ", r"(?<![aou])_(?=u[fdrvx]|u\b|il|d[èi]|sophag|strog|cum|nolog)|(?<=f)_(?=t[au])"),
        ("ï", r"(?<=[a-zA-Z][aou])_|(?<=\b[Aa])_"),
    ],
}
_WIDE = {",": "，", ";": "；", ":": "：", "?": "？", "!": "！"}
# A mark is Chinese if it follows Chinese, or leads on to some. "3.5" and "a.txt" keep theirs.
_CHINESE_PUNCTUATION = [
    *((wide, rf"(?<=[{HAN}])[{mark}]|[{mark}](?= ?[{HAN}]|$)") for mark, wide in _WIDE.items()),
    ("（", rf"\((?=[^()]*[{HAN}]\))"),
    ("）", rf"(?<=[{HAN}])\)"),
    ("。", rf"(?<=[{HAN}])\.(?![.A-Za-z0-9])|(?<!\.)\.$"),
    ("", rf"(?<=[{HAN}][,;:?!.]) |(?<=[,;:?!]) (?=[{HAN}])"),
]


def rules_for(language: str, vocabulary: Vocabulary, pretrained: str | None = None) -> Rules:
    """Those for the letters that `vocabulary` lacks. For any other letter the model has no need of a gap."""
    if language in ("zh", "yue") and pretrained == "marian":
        return [(mark, re.compile(pattern)) for mark, pattern in _CHINESE_PUNCTUATION]
    return [
        (letter, re.compile(pattern))
        for letter, pattern in _SPELLINGS.get(language, [])
        if not all(piece.known for piece in vocabulary.pieces(letter))
    ]


def respell(text: str, rules: Rules) -> list[str]:
    """What each character of `text` becomes. A gap that fits no rule stays a gap."""
    # A regular expression counts _ as a letter, so \b does not split a word at its gap.
    blanked = text.replace("_", "\0").replace(GAP, "_")
    found = {m.start(): letter for letter, spellings in reversed(rules) for m in spellings.finditer(blanked)}
    return [found.get(at, character) for at, character in enumerate(text)]

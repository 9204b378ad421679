"""Numbers and paths: what they look like in a sentence, and how to find a number again in its translation.

The patterns take linear time: each begins only at the start of a word, and gives back little that it has read.
"""

import re
from collections.abc import Sequence

from translator.text.languages import UNSPACED

_NAME = rf"(?:[^\W{UNSPACED}]|[-~+@%*$])"  # a character of a file's name, apart from its dots
_PART = rf"\.?{_NAME}++(?:\.{_NAME}++)*+"
_EXTENSION = rf"\.(?:[a-z][a-z0-9]{{0,9}}|[A-Z]{{2,4}}|7z)(?!{_NAME}|\.{_NAME})"
_FOLDER = rf"{_PART}(?: [A-Z(][\w()]*+){{0,3}}"  # Program Files (x86)
# Windows folders often have small words too, as in "Documents and Settings".
# The words that are excluded here more often lead on to a second path.
_WINDOWS_FOLDER = rf"{_NAME}++(?: (?!(?:to|into|from|or|in|with) ){_NAME}++){{1,4}}\\"
# The words with capitals that begin a relative path. A sentence's first word has one anyway: "Run Scripts\a.bat".
_FIRST_WORDS = (
    r"(?:(?:Program|Common|My|Application|Local|Saved|Visual|Documents and) |(?<=[a-z,] )|(?<=[\"“(]))"
    r"(?:[A-Z]\w*+ ){0,3}(?:(?=[A-Z])|\(x86\)(?=\\))"
)
_LAST_PART = rf"(?:(?<=\\){_NAME}++(?: [A-Z0-9]{_NAME}*+){{1,4}}{_EXTENSION}|{_PART})"  # \Annual Report.docx
_ABBREVIATION = r"[^\W\d]\.[a-zA-Z]\b|[Pp]h\.[Dd]|p\.e[xj]\b"
# Two plain words around a slash are prose, as in "input/output", unless the first is one of these.
_USUAL_FOLDERS = "src|lib|bin|usr|etc|var|tmp|docs?|tests|dist|img|assets|static|scripts|config|app"
PATH = (
    rf"(?<!{_NAME})(?<![./\\])(?:"
    rf"(?:[A-Za-z]:|~|\.\.?|\\)?[/\\](?=\.*[^\W\d])"  # /usr/bin, C:\Users
    rf"(?:(?:{_FOLDER}|\.\.)[/\\]|(?<=\\){_WINDOWS_FOLDER})*+{_LAST_PART}?"
    rf"|[A-Za-z]:\\(?:{_PART}\\)*+(?:{_PART})?"  # D:\ and D:\2024
    rf"|(?:{_FIRST_WORDS}(?:{_PART})?|(?=\.?[^\W\d]){_PART})\\(?:{_FOLDER}[/\\])*+{_LAST_PART}?"  # My Music\a.mp3
    rf"|(?=\.?[^\W\d])(?:{_PART}[/\\]){{2,}}+(?:{_PART})?"  # src/main/java, but not "and/or"
    rf"|{_PART}/(?:(?=[\w-]*?[_.]\w){_PART}|(?<!\bw/)(?![^\s.,;:!?)]))"  # notes/blue.txt, src/my_app, build/
    rf"|(?:{_USUAL_FOLDERS})/{_PART}"
    rf"|(?=\.?[\w-]*?[_.]\w)(?!{_ABBREVIATION}){_PART}/{_PART}"  # .git/config, my_app/src
    rf"|(?!{_ABBREVIATION})\.?{_NAME}++(?:\.{_NAME}++)*?{_EXTENSION}(?:/{_PART})*+"  # blue.txt, but not "e.g."
    r"|\.[a-z]{2}[\w.-]*\w(?:/[\w.-]*\w)*"  # .gitignore
    r")"
)

_CURRENCY = r"(?:[A-Z]{0,2}\$|[¢£¥\u20a0-\u20bf]|USD|EUR|GBP|CNY|RMB|JPY|CHF)"
_SIGN = "[-+−–±~≈<>≤≥]"
_DIGITS = (
    r"(?:[0-9]{1,3}(?:(?:[\s'’][0-9]{3}(?![0-9]))++|(?: [0-9]{2,4}(?![0-9])){2,}+)|\.?[0-9]++)"  # 25 000
    r"(?:(?:[-–.,:/×]|[eE][-+−]?)[0-9]++)*+"  # 3.5, 10-20, 7:45, 1e-5
)
_SYMBOL = (
    r"[kcmµμn]?m[²³]?|[kmµμ]?g|[mcd]?[lL]|[mµμn]?s|min|h|[kKMGT]i?B|[kKMG]bps|[kMG]?Hz|[mkMG]?(?:Wh?|V)|mAh?"
    r"|k?cal|kJ|[hkM]?Pa|dB|px|mph|rpm|lbs?|oz|ft"
    r"|(?i:pm|[ap]\.m)(?:\.(?=,| [a-z]))?|AM|am(?! [A-ZÄÖÜ])"  # German's "am" has a noun after it
)
# The ending of an ordinal or a decade is grammar, and no unit: 21st, 1990s, 1er, 80er.
_ENDING = r"(?:st|nd|rd|th|e|er|re|ère|ème|te[nrs]?|(?<=0)s)\b"
_UNIT = (
    rf"\s?(?:[%‰℃℉]|°(?:\s?[CFKNSEW]\b)?|(?:{_CURRENCY}|{_SYMBOL})(?:/(?:{_SYMBOL}))?(?![A-Za-zÀ-ÿ0-9]|['’-]\w))"
    rf"|(?!{_ENDING})[A-Za-zµμΩ][A-Za-z0-9]*+"
)
NUMBER = re.compile(
    rf"(?<![^\W{UNSPACED}])(?<![0-9][.,])(?:{_SIGN}?(?:{_CURRENCY}\s?{_SIGN}?)?|v){_DIGITS}(?:{_UNIT})?"
    r"(?:[-–][0-9][0-9.,]*(?<=[0-9])" rf"(?:{_UNIT})?)?"  # the other end of a range: 5%-10%
)  # fmt: skip
# English reads 1,500 as thousands and German as a fraction, so here the model's choice of a separator stands.
AMBIGUOUS = re.compile(r"[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9]*")
_CURRENCY_NAMES = {"$": r"(?:US-)?dol+ar[is]?|美元", "€": "euros?|欧元", "£": "pfund|livres?|lire|英镑"}
_SCALE = r"\s(?:mill?io|mill?iard|billion|mrd\b|mio\b)\w*\.?"
# Before these words, a number is surely an amount and no version or time, so the model's decimal comma stands.
AMOUNT = re.compile(rf"(?i)(?<=[0-9])(?:{_SCALE}|\s(?:prozent|pour cent|la sută))")


def find_again(numbers: Sequence[str], translation: str) -> list[tuple[int, int] | None]:
    """Where each of `numbers` stands in `translation`, with its sign and its unit. No two share a place."""
    places: list[tuple[int, int] | None] = [None] * len(numbers)
    # The longest go first, so that 12 does not take the place of -12.
    for index in sorted(range(len(numbers)), key=lambda index: -len(numbers[index])):
        if match := re.search(_spellings(numbers[index]), translation):
            places[index] = start, end = match.span()
            translation = translation[:start] + "\0" * (end - start) + translation[end:]
    return places


def _spellings(number: str) -> str:
    """A pattern for `number` with any spaces and separators, since models write "3,5 %" for "3.5%"."""

    def spellings(part: str) -> str:
        if part.isspace() or re.fullmatch(r"[,\s'’][0-9]{3}", part):
            return r"[.,\s'’]?" + part[1:]
        return "[.,]" if part in ".," else re.escape(part)

    parts = re.findall(r"(?<=[0-9])[,\s'’][0-9]{3}(?![0-9])|[0-9]+|[^\W\d]+|.", number, re.DOTALL)
    pattern = r"\s?".join(map(spellings, parts))
    if re.fullmatch(_CURRENCY, parts[0]):  # French and German put the currency last.
        pattern += "|" + r"\s?".join(map(spellings, [*parts[1:], parts[0]]))
    if name := _CURRENCY_NAMES.get(parts[0]):  # They may spell it out too: "5 Millionen Dollar".
        amount = r"\s?".join(map(spellings, parts[1:]))
        pattern += rf"|{amount}(?:{_SCALE}(?: de| d'|))?\s?(?:{name}|{re.escape(parts[0])})"
    before = r"(?<![0-9])(?<![0-9][.,])(?<![A-Za-z])"
    after = r"(?![.,]?[0-9])" if number[-1].isdigit() else r"(?![A-Za-z])" if number[-1].isalpha() else ""
    return f"(?i){before}(?:{pattern}){after}"


def rewrites_numbers(pairs: Sequence[tuple[str, str]]) -> bool:
    """Whether the targets seldom repeat their sources' numbers, as in a corpus of sums, or of numbers in words."""
    places = [
        digits in re.findall("[0-9]+", target)
        for source, target in pairs[:: 1 + len(pairs) // 20_000]
        for digits in re.findall("[0-9]+", source)
    ]
    return len(places) >= 20 and sum(places) < len(places) / 4

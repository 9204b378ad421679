"""One short code for each language, however a file or a user spells it."""

import re
import unicodedata
from functools import lru_cache

# Scripts without spaces count character by character.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"

# The ISO 639-1 code, the English name, then other spellings.
_TABLE = """
af Afrikaans afr; ar Arabic ara arb العربية; be Belarusian bel; bg Bulgarian bul български;
bn Bengali ben; ca Catalan cat català; cs Czech ces cze čeština; cy Welsh cym; da Danish dan dansk;
de German deu ger deutsch allemand alemán 德语 德文; el Greek ell gre ελληνικά;
en English eng anglais englisch inglés inglês inglese engels английский 英语 英語 英文 영어;
eo Esperanto epo; es Spanish spa español espagnol spanisch 西班牙语; et Estonian est; eu Basque eus;
fa Persian fas pes farsi; fi Finnish fin suomi; fr French fra fre français französisch francés 法语 法文;
ga Irish gle; gl Galician glg; gu Gujarati guj; he Hebrew heb עברית; hi Hindi hin हिन्दी; hr Croatian hrv;
hu Hungarian hun magyar; hy Armenian hye; id Indonesian ind; is Icelandic isl; it Italian ita italiano;
ja Japanese jpn jp 日本語 日语; jv Javanese jav; ka Georgian kat; kk Kazakh kaz; km Khmer khm;
ko Korean kor 한국어; la Latin lat; lt Lithuanian lit; lv Latvian lav lvs; mk Macedonian mkd;
ml Malayalam mal; mr Marathi mar; ms Malay msa zsm; ne Nepali nep; nl Dutch nld dut nederlands;
no Norwegian nor nob nb norsk; pl Polish pol polski; pt Portuguese por português;
ro Romanian ron rum română; ru Russian rus русский; sk Slovak slk; sl Slovenian slv; sq Albanian sqi;
sr Serbian srp; su Sundanese sun; sv Swedish swe svenska; sw Swahili swa swh; ta Tamil tam; te Telugu tel;
th Thai tha ไทย; tl Tagalog tgl; tr Turkish tur türkçe; uk Ukrainian ukr українська; ur Urdu urd;
vi Vietnamese vie; yue Cantonese 粵語;
zh Chinese zho chi cmn cn mandarin chinois chinesisch 中文 汉语 漢語 简体中文 繁體中文
"""
_ROWS = [row.split() for row in _TABLE.split(";")]
_NAMES = {row[0]: row[1] for row in _ROWS}
_CODES = {spelling.lower(): row[0] for row in _ROWS for spelling in row}
# A script, a region or both: zh-Hans-CN, pt_BR, es-419, "French (Canada)".
_VARIETY = re.compile(r"(?<=^\w\w)([-_]\w{2,4})+$|(?<=^\w\w\w)([-_]\w{2,4})+$| *\(.*\)$")


@lru_cache(maxsize=1024)  # a TMX file names a language for every sentence
def language_code(text: str) -> str:
    """French, FR-fr and fra are all "fr". A name not known here comes back lower-cased."""
    name = unicodedata.normalize("NFC", text).strip().lower()
    return _CODES.get(_VARIETY.sub("", name), name)


def language_name(code: str) -> str:
    """The English name, else the code."""
    return _NAMES.get(language_code(code), code)


def is_language(text: str) -> bool:
    return language_code(text) in _NAMES

"""gettext's plural forms. The rules are the ones that catalogues customarily use, so that they merge with ours."""

import re
from gettext import c2py
from typing import NamedTuple

from translator.text.languages import language_code

_SLAVIC_FEW = "n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20)"
_TWO_FORMS = "nplurals=2; plural=(n != 1);"
_RULES = {
    "nplurals=1; plural=0;": "bo dz id ja jv km ko lo ms my su th vi wo yue zh",
    "nplurals=2; plural=(n > 1);": "ak am br fa fr ln mg oc pt-BR ti tl wa",
    "nplurals=2; plural=(n%10!=1 || n%100==11);": "is mk",
    f"nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : {_SLAVIC_FEW} ? 1 : 2);": "be bs hr ru sr uk",
    f"nplurals=3; plural=(n==1 ? 0 : {_SLAVIC_FEW} ? 1 : 2);": "pl",
    "nplurals=3; plural=(n==1 ? 0 : n>=2 && n<=4 ? 1 : 2);": "cs sk",
    "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && (n%100<10 || n%100>=20) ? 1 : 2);": "lt",
    "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n != 0 ? 1 : 2);": "lv",
    "nplurals=3; plural=(n==1 ? 0 : n==0 || (n%100>0 && n%100<20) ? 1 : 2);": "ro",
    "nplurals=4; plural=(n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3);": "dsb hsb sl",
    "nplurals=4; plural=(n==1 ? 0 : n==2 ? 1 : n!=8 && n!=11 ? 2 : 3);": "cy",
    "nplurals=4; plural=(n==1 || n==11 ? 0 : n==2 || n==12 ? 1 : n>2 && n<20 ? 2 : 3);": "gd",
    "nplurals=4; plural=(n==1 ? 0 : n==0 || (n%100>1 && n%100<11) ? 1 : n%100>10 && n%100<20 ? 2 : 3);": "mt",
    "nplurals=5; plural=(n==1 ? 0 : n==2 ? 1 : n>2 && n<7 ? 2 : n>6 && n<11 ? 3 : 4);": "ga",
    "nplurals=6; plural=(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5);": "ar",
}
_NUMBER = re.compile(r"%[^%\s]|\{|\$\w")  # a placeholder, which shows the count


def plural_forms(language: str) -> str:
    """The value of a catalogue's Plural-Forms for a language tag."""
    wanted = {language, language_code(language)}
    return next((rule for rule, languages in _RULES.items() if wanted & set(languages.split())), _TWO_FORMS)


class Plurals(NamedTuple):
    forms: int
    singular: int  # the form for a count of 1
    shared: bool  # whether that form serves larger counts too, as Russian's serves 21

    @classmethod
    def of(cls, rule: str) -> "Plurals":
        """Raises ValueError if the rule can't be read."""
        if not (found := re.match(r"\s*nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]*)", rule)):
            raise ValueError("it should read nplurals=N; plural=RULE;")
        form = c2py(found[2].strip())
        return cls(int(found[1]), form(1), any(form(n) == form(1) for n in range(2, 1000)))

    def source(self, form: int, singular: str, plural: str) -> str:
        """The text to translate for a form. "One file" is wrong for 21, but "%d file" is right."""
        hides_count = len(_NUMBER.findall(singular)) < len(_NUMBER.findall(plural))
        is_singular = form == self.singular and self.forms > 1
        return singular if is_singular and not (self.shared and hides_count) else plural

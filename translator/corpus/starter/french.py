"""French agreement, conjugation, elision and contraction."""

import re
from pathlib import Path

from translator.corpus.starter.forms import Form, Forms, by_person, fixed, person_of
from translator.corpus.starter.tables import Row, read_entries

# An aspirated h is written "*h" in the data, which keeps it out of this set until `finish` drops the star.
_VOWELS = "aeiouhàâéèêîôœAEIOUHÉ"
_ELISION = re.compile(rf" ([jJnNdmtl]|qu)(?:e|(?<=l)a) (?=[{_VOWELS}])")
_CONTRACTIONS = ((" à le ", " au "), (" à les ", " aux "), (" de le ", " du "), (" de les ", " des "))
_FEMININES = (("eux", "euse"), ("er", "ère"), ("f", "ve"), ("e", "e"), ("", "e"))
_PRESENT = ("je", "tu", "il", "nous", "ils")
_AUXILIARIES = {
    "avoir": by_person("ai", "as", "a", "avons", "ont"),
    "être": by_person("suis", "es", "est", "sommes", "sont"),
}


class French:
    column = "french"
    pronouns: Form = ("je", "tu", "il", "elle", "nous", "ils", "elles")

    def __init__(self, folder: Path) -> None:
        rows = read_entries(folder / "conjugations.tsv", "infinitive je tu il nous ils participle auxiliary")
        self._irregular = {row["infinitive"]: row for row in rows}

    def noun_phrase(self, determiner: Row, adjective: Row | None, noun: Row) -> dict[str, str]:
        plural, feminine = determiner["nouns"] == "plural", noun["gender"] == "f"
        head, _, irregular = noun["french"].partition("/")
        if plural:
            head = irregular or _plural(head)
        words = head
        if adjective:
            agreed = self.adjective(adjective)[""][person_of(noun, plural)]
            if "before" not in adjective["classes"].split():
                words = f"{head} {agreed}"
            elif adjective["french"].count("/") == 2 and head[0] in _VOWELS and not (plural or feminine):
                words = f"{adjective['french'].split('/')[2]} {head}"  # un bel arbre
            else:
                words = f"{agreed} {head}"
        article = determiner["feminine" if feminine else "masculine"]
        if determiner["vowel"] and words[0] in _VOWELS:
            article = determiner["vowel"].split("/")[-1 if feminine else 0]
        whole = article + words if article.endswith("'") else f"{article} {words}"
        return {"": whole, "bare": head, "any": f"de {words}" if determiner["indefinite"] == "yes" else whole}

    def adjective(self, row: Row) -> Forms:
        masculine, *others = row["french"].split("/")
        old, new = next(rule for rule in _FEMININES if masculine.endswith(rule[0]))
        feminine = others[0] if others else masculine.removesuffix(old) + new
        return {"": _agreeing(masculine, feminine), "bare": fixed(masculine)}

    def verb(self, row: Row) -> Forms:
        infinitive, _, link = row["french"].partition(" ")
        if entry := self._irregular.get(infinitive):
            present = [entry[person] for person in _PRESENT]
            participle, auxiliary = entry["participle"], entry.one_of("auxiliary", _AUXILIARIES)
        elif infinitive.endswith("er"):
            stem = infinitive[:-2]
            soft = re.sub("c$", "ç", re.sub("g$", "ge", stem))  # mangeons, commençons
            present = [stem + "e", stem + "es", stem + "e", soft + "ons", stem + "ent"]
            participle, auxiliary = stem + "é", "avoir"
        else:
            raise row.error(f"{infinitive!r} doesn't end in -er, so it needs a row in conjugations.tsv.")
        agrees = auxiliary == "être"
        return {
            "": fixed(infinitive),
            "link": fixed(link),  # apart from the verb, since "pas" goes between them
            "present": by_person(*present),
            "imperative": fixed(present[2] if present[2][-1] in "ea" else present[1]),
            "auxiliary": _AUXILIARIES[auxiliary],
            "participle": _agreeing(participle, participle + "e") if agrees else fixed(participle),
        }

    def finish(self, sentence: str) -> str:
        sentence = " " + " ".join(sentence.split()).replace(" de de ", " de ")  # pas besoin de stylo
        # Elision comes first: "à le hôtel" is "à l'hôtel", not "au hôtel".
        sentence = _ELISION.sub(_elide, sentence)
        for apart, joined in _CONTRACTIONS:
            sentence = sentence.replace(apart, joined)
        sentence = sentence.replace("*", "").replace(" .", ".").replace(" ,", ",")
        return sentence[1:2].upper() + sentence[2:]


def _elide(match: re.Match[str]) -> str:
    return f" {match[1]}'"


def _plural(word: str) -> str:
    if word.endswith(("s", "x", "z")):
        return word
    if word.endswith("al"):
        return word[:-2] + "aux"
    return word + ("x" if word.endswith(("au", "jeu")) else "s")


def _agreeing(masculine: str, feminine: str) -> Form:
    """The speaker and the listener are taken to be masculine, as English doesn't say."""
    plural = _plural(masculine)
    return (masculine, masculine, masculine, feminine, plural, plural, feminine + "s")

"""Chinese measure words, aspect and the shapes of adjectives."""

from translator.corpus.starter.forms import Form, Forms, fixed
from translator.corpus.starter.tables import Row


class Chinese:
    column = "chinese"
    pronouns: Form = ("我", "你", "他", "她", "我们", "他们", "她们")

    def noun_phrase(self, determiner: Row, adjective: Row | None, noun: Row) -> dict[str, str]:
        words, frame = noun["chinese"], determiner["chinese"]
        classes, plural = set(noun["classes"].split()), determiner["nouns"] == "plural"
        if determiner["english"] == "the" and "person" in classes and plural:
            frame = "_们"
        elif determiner["english"] == "the" and "stranger" in classes:
            frame = "那+_"  # 男人 alone means men in general
        if adjective:
            word = adjective["chinese"].removeprefix("是").removesuffix("的")
            words = word + words if len(word) == 1 else f"{word}的{words}"  # 大房子, 漂亮的房子
        elif {"kin", "spouse"} & classes:
            frame = frame.replace("的_", "的_们" if plural else "_")  # 我的朋友们, but 我妈妈
        whole = frame.replace("+", noun["measure"]).replace("_", words)
        return {
            "": whole,
            "bare": noun["chinese"],
            "any": words if determiner["indefinite"] == "yes" else whole,  # 没有狗, not 没有一只狗
            "measure": noun["measure"],
        }

    def adjective(self, row: Row) -> Forms:
        word = row["chinese"]
        if word.startswith("是"):  # 是黑色的
            stated, denied = word, "不" + word
        elif word.endswith(("了", "着")):  # 生病了, 开着
            stated, denied = word, "没" + word.removesuffix("了")
        else:
            stated, denied = "很" + word, "不" + word
        return {"": fixed(word), "is": fixed(stated), "not": fixed(denied), "ask": fixed(word)}

    def verb(self, row: Row) -> Forms:
        """Each form comes in two halves, as some verbs wrap their object: 给妈妈打电话."""
        plain, _, end = row["chinese"].replace("(了)", "").partition("_")
        past, _, past_end = row["chinese"].replace("(了)", "了").partition("_")
        future = "去" + plain if "pastime" in row["classes"].split() else plain  # 会游泳 is "can swim"
        forms = {"": plain, "end": end, "past": past, "past_end": past_end, "future": future}
        return {name: fixed(form) for name, form in forms.items()}

    def finish(self, sentence: str) -> str:
        return sentence.replace("不有", "没有")

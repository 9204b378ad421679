"""What every view of a lesson says, in either language."""

import re
import shlex

from rich.cells import cell_len

from translator.course.lessons.parts import Chart, Check, Figure, Language, Pattern, Say, Words, say
from translator.course.lessons.running import LessonResult
from translator.text.segmentation import HAN
from translator.views.curves import series
from translator.views.terminal.console import plain

HOLDS = Say("The claim holds in this run.", "这次运行中，论断成立。")
FAILS = Say("The claim does not hold in this run.", "这次运行中，论断不成立。")
LIMIT = Say("Where it stops holding", "何时不再成立")
EXAMPLE = Say("Not seen in training", "训练中没见过的例子")
CORRECT = Say("correct", "正确答案")
LOSS = Say("Training loss", "训练损失")
STEP = Say("step", "训练步数")
# A Chinese character or another word, with its punctuation and the spaces after it.
_UNBROKEN = re.compile(rf"[（“]?(?:[{HAN}]|[^\s（“{HAN}]+)[，。、；：）”]*\s*|\S\s*")


def wrapped(text: str, width: int) -> list[str]:
    """Lines of at most `width` cells. Rich breaks only at spaces, of which Chinese has few."""
    lines = [""]
    for word in _UNBROKEN.findall(plain(text)):
        if lines[-1] and cell_len(lines[-1] + word.rstrip()) > width:
            lines.append("")
        lines[-1] += word
    return [line.rstrip() for line in lines]


def mark(right: bool) -> str:
    return "✓" if right else "✗"


def verdict(result: LessonResult, language: Language) -> str:
    return say(HOLDS if result.holds else FAILS, language)


def check_line(check: Check, language: Language) -> str:
    return f"{mark(check.passed)} {say(check.text, language)}"


def table(result: LessonResult, language: Language) -> list[list[str]]:
    """A heading with the arms' names, and a row for each figure."""
    arms, tests = result.arms, result.test_pairs
    diverged = say(Say("diverged", "发散"), language)
    losses = [diverged if arm.loss is None else f"{arm.loss:.3f}" for arm in arms]
    accuracy = Say(f"right, of {tests} new sentences", f"{tests} 个新句子的正确率")
    rows: list[tuple[Words, list[str]]] = [
        (Say(f"seed {result.seed}", f"随机种子 {result.seed}"), [arm.name for arm in arms]),
        (Say("parameters", "参数量"), [f"{arm.parameters:,}" for arm in arms]),
        (Say("training steps", "训练步数"), [f"{arm.steps:,}" for arm in arms]),
        (Say("learning rate", "学习率"), [f"{arm.learning_rate:g}" for arm in arms]),
        (Say("final training loss", "最终训练损失"), losses),
        (accuracy, [f"{arm.accuracy:.0%}" for arm in arms]),
    ]
    for one in result.found(Figure):
        cells = [format(one.values[arm.name], one.format) if arm.name in one.values else "-" for arm in arms]
        rows.append((one.title, cells))
    return [[say(title, language), *cells] for title, cells in rows]


def example_rows(result: LessonResult, number: int, language: Language) -> list[tuple[str, str, bool | None]]:
    """Who gave a translation of this example, the translation, and whether it is right."""
    _, target = result.examples[number]
    made = [(arm.name, arm.translations[number]) for arm in result.arms]
    return [(say(CORRECT, language), target, None), *((name, text, text == target) for name, text in made)]


def loss_chart(result: LessonResult) -> Chart:
    return Chart("loss", LOSS, STEP, {arm.name: dict(series(arm.curve, "loss")) for arm in result.arms}, "g")


def accuracy_chart(result: LessonResult) -> Chart:
    title = Say("Right answers, as it learns", "训练过程中的正确率")
    return Chart("accuracy", title, STEP, {arm.name: arm.history["accuracy"] for arm in result.arms})


def value_range(chart: Chart) -> tuple[float, float]:
    """It includes 0, so that heights can be compared, and for shares it includes 100%."""
    values = [0.0, *(float(value) for line in chart.lines.values() for value in line.values())]
    return min(values), max(*values, 1.0 if "%" in chart.format else 0.0) or 1.0


def pattern_title(pattern: Pattern) -> str:
    return f"{pattern.arm}, {pattern.head}"


def how_to_open(result: LessonResult) -> list[str]:
    """For arms that were kept: their names, and commands that open them."""
    kept, sentence = [arm.kept for arm in result.arms if arm.kept], shlex.quote(result.examples[0][0])
    if not kept:
        return []
    lines: list[Words] = [
        Say(f"Kept {', '.join(kept)}. Use them by name:", f"已保存 {'、'.join(kept)}。按名字使用："),
        f"  translator inspect -m {kept[0]} --kind cross {sentence}",
        f"  translator explore -m {kept[0]}",
    ]
    lines += [
        Say(
            f"{arm.kept} is stored without the lesson's change to {', '.join(arm.hooks)}.",
            f"{arm.kept} 不带本课对 {'、'.join(arm.hooks)} 的改动。",
        )
        for arm in result.arms
        if arm.hooks
    ]
    return [say(line, result.language) for line in lines]

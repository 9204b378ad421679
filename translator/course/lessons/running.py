"""A lesson from its file to its result."""

import runpy
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from translator.course.lessons.parts import Chart, Check, Figure, Finding, Language, Lesson, Pattern, say
from translator.errors import TranslatorError, UsageError
from translator.store.log import CurvePoint

if TYPE_CHECKING:
    from translator.code import Code

NAMES = ("distance", "parallel", "heads", "scaling", "positions", "mask")
T = TypeVar("T")


@dataclass(frozen=True)
class LessonProgress:
    arm: str
    step: int
    steps: int


@dataclass(frozen=True)
class ArmResult:
    name: str
    parameters: int
    learning_rate: float
    steps: int
    seconds: float
    diverged_at: int | None
    loss: float | None  # at the end of training; None if the run diverged
    accuracy: float  # the share of the test pairs that it translates exactly
    translations: list[str]  # of the examples
    curve: list[CurvePoint] = field(repr=False)
    # The accuracy and what `watch` measured, by step.
    history: dict[str, dict[int, float]] = field(repr=False)
    hooks: list[str]  # the activations that the lesson changed. A stored model has no hooks.
    kept: str | None  # its name in the store


@dataclass(frozen=True)
class LessonResult:
    name: str
    seed: int
    lesson: Lesson = field(repr=False)
    test_pairs: int
    examples: list[tuple[str, str]]
    arms: list[ArmResult]
    findings: list[Finding] = field(repr=False)
    warnings: list[str]
    language: Language = "en"

    @property
    def holds(self) -> bool:
        return all(check.passed for check in self.found(Check))

    def found(self, kind: type[T]) -> list[T]:
        return [finding for finding in self.findings if isinstance(finding, kind)]

    def to_json(self) -> dict[str, Any]:
        """What `lesson --json` prints."""
        text = partial(say, language=self.language)
        return {
            "lesson": self.name,
            "seed": self.seed,
            **{key: text(getattr(self.lesson, key)) for key in ("claim", "task", "limit")},
            "holds": self.holds,
            "checks": [{"passed": bool(one.passed), "text": text(one.text)} for one in self.found(Check)],
            "examples": [{"source": source, "target": target} for source, target in self.examples],
            "arms": list(map(self._arm_json, self.arms)),
            "patterns": [asdict(one) | {"remark": text(one.remark)} for one in self.found(Pattern)],
        }

    def _arm_json(self, arm: ArmResult) -> dict[str, Any]:
        figures = {
            one.key: float(one.values[arm.name]) for one in self.found(Figure) if arm.name in one.values
        }
        charts = (one for one in self.found(Chart) if arm.name in one.lines)
        lines = {one.key: {str(x): float(y) for x, y in one.lines[arm.name].items()} for one in charts}
        return asdict(arm) | {"curve": [[one.step, one.loss] for one in arm.curve]} | figures | lines


def file_of(name: str) -> Path:
    """The file of one of our lessons, or else the teacher's own."""
    if name in NAMES:
        return Path(__file__).with_name(f"{name}.py")
    if not name.lower().endswith(".py"):
        raise UsageError(
            f"There is no lesson '{name}'. Give one of {', '.join(NAMES)}, or a .py file of your own."
        )
    if not Path(name).is_file():
        raise TranslatorError(
            f"There is no file {name}. To begin one, run: translator lesson positions -o {name}"
        )
    return Path(name)


def load(path: Path) -> Lesson:
    with _explaining(path):
        lesson = runpy.run_path(str(path)).get("LESSON")
    if not isinstance(lesson, Lesson):
        raise TranslatorError(
            f"{path} does not set LESSON = Lesson(...). For a file that does, run: "
            "translator lesson positions -o my_lesson.py"
        )
    return lesson


def run(
    path: Path,
    lesson: Lesson,
    seed: int,
    code: "Code",
    keep: bool = False,
    progress: Callable[[LessonProgress], None] = lambda event: None,
) -> LessonResult:
    """Train the arms of the lesson that `path` holds, one after another, and study them."""
    from translator.course.lessons.arms import Task, TrainedArm
    from translator.decoding.engine import code_notice

    with _explaining(path):
        task = Task.draw(lesson, seed)
        arms = [TrainedArm(lesson, path.stem, arm, task, seed, code) for arm in lesson.arms]
        for arm in arms:
            arm.train(lambda name, step: progress(LessonProgress(name, step, lesson.steps)))
        findings = list(lesson.study(*arms))
        if not any(isinstance(finding, Check) for finding in findings):
            raise TranslatorError(f"The `study` of {path} yields no Check, so it has no verdict. Add one.")
        examples = task.test[: len(lesson.examples) or 1]
        results = [
            ArmResult(
                arm.name,
                arm.parameters,
                arm.learning_rate,
                arm.log.step,
                arm.seconds,
                arm.log.diverged_at,
                arm.loss if arm.log.diverged_at is None else None,
                arm.accuracy(),
                arm.translate([source for source, _ in examples]),
                arm.log.curve(),
                dict(arm.history),
                [name for name, _ in arm.probe.hooks],
                kept=None,
            )
            for arm in arms
        ]
    if keep:
        results = [replace(result, kept=arm.keep()) for result, arm in zip(results, arms, strict=True)]
    notices = [notice] if (notice := code_notice(arms[0].checkpoint)) else []
    return LessonResult(path.stem, seed, lesson, len(task.test), examples, results, findings, notices)


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    """A failure in a teacher's file becomes one message, with the line of theirs that led to it."""
    try:
        yield
    except TranslatorError:
        raise
    except (Exception, SystemExit) as error:
        lines = [one.lineno for one in traceback.extract_tb(error.__traceback__) if one.filename == str(path)]
        line = error.lineno if isinstance(error, SyntaxError) else next(reversed(lines), None)
        where = f"{path}, line {line}" if line else f"The lesson in {path} can't run"
        raise TranslatorError(f"{where}: {type(error).__name__}: {error}\nMend it and run again.") from error

"""What `translator lesson` does, for Python."""

import os
from collections.abc import Callable
from dataclasses import replace

from translator.api.arguments import PathOrName, guard, warn
from translator.course.lessons import running
from translator.course.lessons.parts import Language, Lesson
from translator.course.lessons.running import LessonProgress, LessonResult
from translator.training.options import TrainOptions


class DisplayedLesson(LessonResult):
    """A result that shows itself in a notebook."""

    def _repr_svg_(self) -> str:
        from translator.views.svg.lesson import picture

        return picture(self, self.language)


@guard
def lessons() -> dict[str, Lesson]:
    """Our lessons, by name."""
    return {name: running.load(running.file_of(name)) for name in running.NAMES}


@guard
def lesson(
    name: PathOrName,
    *,
    seed: int = 0,
    steps: int | None = None,
    keep: bool = False,
    code: PathOrName | None = None,
    lang: Language | None = None,
    progress: Callable[[LessonProgress], None] | None = None,
) -> LessonResult:
    """Run one of our lessons, or the one in a .py file. With `keep`, its arms are stored under free names."""
    TrainOptions(seed=seed, steps=steps)  # It refuses a number that is out of range.
    found = running.load(path := running.file_of(os.fspath(name)))
    found = replace(found, steps=steps or found.steps)

    from translator.code import load_code

    result = running.run(path, found, seed, load_code(code), keep, progress or (lambda now: None))
    warn(result.warnings)
    return replace(DisplayedLesson(**vars(result)), language=lang or system_language())


def system_language() -> Language:
    """Chinese if the locale asks for it, and otherwise English."""
    wanted = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return "zh" if wanted.startswith("zh") else "en"

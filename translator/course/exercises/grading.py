"""Grades one file in this process, and translates the example through it."""

import sys
import warnings
from dataclasses import replace
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from translator.code.file import load_code, read_source
from translator.course.exercises import EXERCISES, Example, Exercise, Finding, Grade
from translator.course.exercises.calling import Failed, LearnerFunction, failure
from translator.errors import TranslatorError

CHECKS = {
    name: getattr(import_module(f"{__package__}.{Path(one.file_name).stem}"), f"check_{name}")
    for one in EXERCISES
    for name in one.functions
}


def grade(path: str) -> Grade:
    """The file is graded for every exercise of which it defines a function."""
    with warnings.catch_warnings(action="ignore"):
        try:
            defined = _run(path)
            exercises = [one for one in EXERCISES if defined.keys() & one.functions]
            if not exercises:
                raise _no_exercise(defined)
        except Failed as failed:
            return Grade(path, False, findings=[Finding(*failed.args)])
        checked = [_check(one, name, defined, path) for one in exercises for name in one.functions]
    findings = [finding for function in checked for finding in function.findings]
    notes = [note for function in checked for note in function.notes]
    return Grade(path, not findings, [one.name for one in exercises], findings, notes)


def _run(path: str) -> dict[str, Any]:
    """The functions at the file's top level."""
    module = sys.modules["homework"] = ModuleType("homework")
    module.__file__ = path
    try:
        compiled = compile(read_source(path), path, "exec", dont_inherit=True)
    except TranslatorError as error:
        raise Failed("unreadable", str(error)) from error
    except SyntaxError as error:
        line = f"\n    line {error.lineno}: {(error.text or '').strip():.150}"
        raise Failed("syntax-error", f"Python can't read it: {error.msg}.{line}") from error
    except ValueError as error:
        raise Failed("unreadable", "It is not text. Name a Python file.") from error
    try:
        exec(compiled, vars(module))
    except BaseException as error:
        name, message = failure(error, path).args
        advice = 'This ran as the file was loaded. Put your own trials under `if __name__ == "__main__":`.'
        raise Failed(name, message if isinstance(error, ImportError) else f"{message}\n{advice}") from error
    return {
        name: value for name, value in vars(module).items() if callable(value) and not _is_import(name, value)
    }


def _is_import(name: str, value: object) -> bool:
    """Our own function is no answer, and `from torch.nn.functional import layer_norm` is not meant as one."""
    package = (getattr(value, "__module__", None) or "").partition(".")[0]
    return package == "translator" or (package == "torch" and getattr(value, "__name__", None) == name)


def _no_exercise(defined: dict[str, Any]) -> Failed:
    near = [(name, match) for name in defined for match in get_close_matches(name, CHECKS, 1, 0.5)]
    hint = " Should {} be called {}?".format(*near[0]) if near else ""
    return Failed(
        "no-exercise",
        f"At its top level, it defines none of: {', '.join(CHECKS)}.{hint} For a stub, run: translator exercise",
    )


def _check(exercise: Exercise, name: str, defined: dict[str, Any], path: str) -> LearnerFunction:
    function = LearnerFunction(name, defined.get(name, NotImplemented), path)
    if name not in defined:
        function.report("not-written", f"The exercise '{exercise.name}' needs a function {name} too.")
        return function
    try:
        CHECKS[name](function)
    except Failed as failed:
        function.report(*failed.args)
    except Exception as error:  # A result may be of a kind that no check foresees, such as a sparse tensor.
        function.report(
            "wrong-return", f"The result of {name} can't be graded: {failure(error, path).args[1]}"
        )
    return function


def with_example(passed: Grade) -> Grade:
    """The grade with the example's translation, or else with a note that says how to get one."""
    try:
        return replace(passed, example=_translate_example(passed.file))
    except TranslatorError as error:
        return replace(passed, notes=[*passed.notes, f"The example was not translated. {error}"])


def _translate_example(path: str) -> Example:
    """By the latest model that was trained with the shipped code, has an example, and uses all of the file."""
    from translator.corpus.starter import EXAMPLES
    from translator.decoding.engine import Engine, Search
    from translator.documents.translation import translate_lines
    from translator.store import registry
    from translator.text.languages import language_code

    stored = registry.entries()
    for entry in stored:
        if not (metadata := entry.metadata) or metadata.code_edits or metadata.is_arm:
            continue
        if source := EXAMPLES.get(language_code(metadata.source_language)):
            engine = Engine.load(str(entry.path), "cpu", code := load_code(path), quiet=True)
            if not code.unused(engine.checkpoint.transformer.config):
                (line,) = translate_lines(engine, [source], Search(to=next(iter(metadata.targets))))
                return Example(entry.name, source, line.translation)
    cause = "No stored model suits it" if stored else "There is no model yet"
    raise TranslatorError(f"{cause}: run 'translator train', which takes two minutes, and then check again.")

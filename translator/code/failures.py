"""A failure in a learner's code, as one message: the error, their line, and the shapes that went in."""

import inspect
import operator
import reprlib
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any

from torch import Tensor, nn

from translator.code.digests import PACKAGE
from translator.errors import TranslatorError

_GIVE_A_TENSOR = {"attention", "split_heads", "join_heads", "padding_mask", "causal_mask", "sinusoids"}
_GIVE_A_TENSOR |= {"add_and_norm", "layer_norm"}


@contextmanager
def explaining(path: str, call: Callable[[], str] | None = None) -> Iterator[None]:
    """`call` describes the call to the learner's part, if the failure is inside one."""
    try:
        yield
    except (TranslatorError, FloatingPointError):
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if frame.filename == path]
        cause = f"{type(error).__name__}: {error}".removesuffix(": ")
        if isinstance(error, SyntaxError) and error.filename == path:
            lines = [f"{path}, line {error.lineno}: {error.msg}", f"    {(error.text or '').strip()}"]
        elif theirs:
            lines = [f"{path}, line {theirs[-1].lineno}: {cause}", f"    {theirs[-1].line}"]
        elif call:
            lines = [f"{path}: {cause}"]
        else:
            lines = [f"The model can't run with the code of {path}: {cause}"]
            ours = [frame for frame in frames if frame.filename.startswith(str(PACKAGE / "model"))]
            lines += [f"    {frame.line}" for frame in ours[-1:]]
        raise _failure(path, *lines, *([f"It was called as {call()}."] if call else [])) from error


def explained(part: Any, name: str, path: str) -> Any:
    """The learner's function or class, with its failures and its plainly wrong results explained."""
    if isinstance(part, type):
        if "forward" in vars(part) and not part.__module__.startswith("torch"):
            part.forward = explained(part.forward, f"{name}.forward", path)  # type: ignore[attr-defined]
        return part

    @wraps(part)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        def call() -> str:
            return f"{name}({describe_arguments(part, arguments)})"

        with explaining(path, call):
            result = part(*arguments, **keywords)
            if isinstance(result, Iterator):  # It can be read only once, and is checked before it is used.
                result = list(result)
        if fault := _fault(name, result, arguments):
            raise _failure(path, f"{path}: {call()} returned {fault}.")
        return result

    return checked


def _fault(name: str, result: object, arguments: tuple[Any, ...]) -> str | None:
    if name == "beam_step":
        return _beam_fault(result, len(arguments[0]))
    if not (name in _GIVE_A_TENSOR or name.endswith(".forward")):
        return None
    if not isinstance(result, Tensor):
        return f"{'None' if result is None else f'a {type(result).__name__}'}, where one tensor is needed"
    if name == "attention" and result.shape != (wanted := (*arguments[0].shape[:3], arguments[2].shape[3])):
        return f"the shape {tuple(result.shape)}, where {wanted} is needed"
    if name == "attention" and result.dtype != arguments[2].dtype:
        return f"{result.dtype}, where {arguments[2].dtype} is needed"
    if result.isnan().any() and not any(one.isnan().any() for one in arguments if isinstance(one, Tensor)):
        return "NaN. Look for an exp that overflows, or a division by zero"
    return None


def beam_entries(result: Any) -> list[tuple[float, int, int]]:
    """What a learner's `beam_step` returned, as Python's numbers. Raises TypeError or ValueError if it can't be."""
    return [(float(total), operator.index(parent), operator.index(piece)) for total, parent, piece in result]


def _beam_fault(result: Any, hypotheses: int) -> str | None:
    with suppress(TypeError, ValueError):
        if all(0 <= parent < hypotheses for _, parent, _ in beam_entries(result)):
            return None
    return f"{reprlib.repr(result)}, where a list of (total, parent, piece) is needed, each parent below {hypotheses}"


def describe_arguments(function: Callable[..., Any], arguments: tuple[Any, ...]) -> str:
    """Such as "q (1, 4, 7, 32), heads 4"."""
    names = list(inspect.signature(function).parameters) if inspect.isfunction(function) else []
    described = []
    for index, value in enumerate(arguments):
        name = names[index] if index < len(names) else f"argument {index + 1}"
        if isinstance(value, Tensor):
            described.append(f"{name} of shape {tuple(value.shape)}")
        elif not (index == 0 and isinstance(value, nn.Module)):
            described.append(type(value).__name__ if callable(value) else f"{name} = {reprlib.repr(value)}")
    return ", ".join(described)


def _failure(path: str, *lines: str) -> TranslatorError:
    return TranslatorError(
        "\n".join([*lines, f"Mend it and run again. For an exercise: translator check {path}"])
    )

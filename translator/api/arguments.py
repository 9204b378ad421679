"""Where a caller's code meets ours: arguments are checked on the way in, and warnings point back out.

`@guard` checks a function's arguments against its annotations, and `@guarded` those of every public method.
"""

import inspect
import os
import reprlib
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import wraps
from types import UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin

from translator.errors import TranslatorWarning, UsageError
from translator.flags import F, flag_of

T = TypeVar("T", bound=type)
PathOrName = str | os.PathLike[str]
Pairs = Sequence[Sequence[str]]  # each is a sentence and its translation

LARGEST = 10**18  # torch counts in 64 bits
# These hold a sentence, and have their own message. Any other empty string is most likely an unset variable.
_MAY_BE_EMPTY = ("sentence", "target")


class WrongType(UsageError, TypeError):
    """An argument that does not fit its annotation."""


def guarded(cls: T) -> T:
    for name, member in list(vars(cls).items()):
        if isinstance(member, classmethod):
            setattr(cls, name, classmethod(guard(member.__func__)))
        elif inspect.isfunction(member) and not name.startswith("_"):
            setattr(cls, name, guard(member))
    return cls


def guard(function: F) -> F:
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        bound = signature.bind(*arguments, **keywords)
        for name, value in bound.arguments.items():
            if name not in ("self", "cls"):
                bound.arguments[name] = _check_type(value, signature.parameters[name])
                _check_value(bound.arguments[name], signature.parameters[name])
        # Leaving inference mode also turns gradients on, which training and --reach need under no_grad.
        torch = sys.modules.get("torch")
        with torch.inference_mode(False) if torch else nullcontext():
            return function(*bound.args, **bound.kwargs)

    return cast(F, call)


def as_pairs(items: Pairs) -> list[tuple[str, str]]:
    for number, item in enumerate(items, 1):
        if isinstance(item, str) or len(item) != 2:
            raise UsageError(
                f"A pair is a sentence and its translation, but pair {number:,} is {item!r:.80}."
            )
    return [(source, target) for source, target in items]


def warn(messages: Iterable[str]) -> None:
    """Each warning points at the caller's own line, however deep in this package it arose."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "translator":
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, TranslatorWarning, stacklevel=level)


def _check_type(value: Any, parameter: inspect.Parameter) -> Any:
    """`value` if it fits the parameter's annotation, or else its plain form if that does."""
    kind = get_args(parameter.annotation)[0] if flag_of(parameter.annotation) else parameter.annotation
    if _fits(value, kind):
        return value
    if _fits(plain := _plain(value), kind):
        return plain
    raise WrongType(f"The argument '{parameter.name}' must be {_in_words(kind)}, not {reprlib.repr(value)}.")


def _fits(value: Any, kind: Any) -> bool:
    from typeguard import CollectionCheckStrategy, TypeCheckError, check_type

    # Python counts a string as a sequence of strings, and True as a number, but no caller means either.
    if isinstance(value, str | bytes) and get_origin(kind) is Sequence:
        return False
    if isinstance(value, bool):
        return bool in (kind, *get_args(kind))
    with suppress(TypeCheckError):
        check_type(value, kind, collection_check_strategy=CollectionCheckStrategy.ALL_ITEMS)
        return True
    return False


def _plain(value: Any) -> Any:
    """NumPy's and torch's numbers as Python's, and a tuple, an array or a generator as a list, at any depth."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return list(map(_plain, value))
    return value


def _in_words(kind: Any) -> str:
    origin, parts = get_origin(kind), get_args(kind) or getattr(kind, "__constraints__", ())
    if origin is Literal:
        return f"one of {', '.join(parts)}"
    if origin in (list, Sequence):
        items = _in_words(parts[0])
        return f"a list of ({items})" if " or " in items else f"a list of {items}"
    if origin is Callable:
        return f"a function of {len(parts[0])} argument{'s' if len(parts[0]) > 1 else ''}"
    if origin in (Union, UnionType) or isinstance(kind, TypeVar):
        return " or ".join(map(_in_words, parts))
    return kind.__name__.replace("NoneType", "None").replace("PathLike", "Path")


def _check_value(value: Any, parameter: inspect.Parameter) -> None:
    """The commands reach these faults too, so the message names the flag."""
    flag = "--from" if parameter.name == "source" else f"--{parameter.name.replace('_', '-')}"
    if isinstance(value, int) and abs(value) >= LARGEST:
        raise UsageError(f"{flag} is far too large. Give a number of at most 18 digits.")
    items = value if isinstance(value, list | tuple) else [value]
    paths = [item for item in items if isinstance(item, str | os.PathLike)]
    if _takes_path(parameter.annotation) and any("\0" in os.fsdecode(path) for path in paths):
        raise UsageError(
            f"The argument '{parameter.name}' holds a NUL character, which no path can. Check its backslashes."
        )
    empty = not items or any(isinstance(item, str) and not item.strip() for item in items)
    if empty and parameter.default is None and parameter.name not in _MAY_BE_EMPTY:
        raise UsageError(f"{flag} is empty. Give it a value, or leave it out.")


def _takes_path(kind: Any) -> bool:
    return get_origin(kind) is os.PathLike or any(map(_takes_path, get_args(kind)))

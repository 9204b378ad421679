"""Where a caller's code meets ours: arguments are checked on the way in, and the caller's state is kept.

`@guard` does both for a function, and `@guarded` for every public method of a class, so
a new keyword needs only its annotation.
"""

import builtins
import inspect
import random
import re
import reprlib
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import wraps
from numbers import Integral, Real
from typing import Any, TypeVar, cast

from translator.errors import TranslatorWarning, UsageError

T = TypeVar("T", bound=type)
F = TypeVar("F", bound=Callable[..., Any])

LARGEST = 10**18  # torch counts in 64 bits
_FLAGS = {"source": "--from"}
# These are text. Any other empty string is most likely an unset variable.
_MAY_BE_EMPTY = ("sentence", "target")


class WrongType(UsageError, TypeError):
    """An argument that does not fit its annotation."""


def guarded(cls: T) -> T:
    for name, member in list(vars(cls).items()):
        if name.startswith("_"):
            continue
        if isinstance(member, classmethod):
            setattr(cls, name, classmethod(guard(member.__func__)))
        elif inspect.isfunction(member):
            setattr(cls, name, guard(member))
    return cls


def warn(messages: Iterable[str]) -> None:
    """Each warning points at the caller's own line, however deep in this package it arose."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "translator":
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, TranslatorWarning, stacklevel=level)


def guard(method: F) -> F:
    signature = inspect.signature(method)

    @wraps(method)
    def call(*arguments: Any, **keywords: Any) -> Any:
        bound = signature.bind(*arguments, **keywords)
        for name, value in list(bound.arguments.items()):
            if name in ("self", "cls"):
                continue
            parameter = signature.parameters[name]
            bound.arguments[name] = value = _typed(value, parameter, method.__globals__)
            _check_value(value, parameter)
        with _own_state():
            return method(*bound.args, **bound.kwargs)

    return cast(F, call)


def _typed(value: Any, parameter: inspect.Parameter, names: dict[str, Any]) -> Any:
    """`value` if it fits the parameter's annotation, or else its plain form if that does."""
    from typeguard import CollectionCheckStrategy, TypeCheckError, check_type

    # A name that is imported only for the type checker is unknown here, and stands for any type.
    annotation = eval(parameter.annotation, {}, defaultdict(lambda: Any, vars(builtins) | names))
    for form in (lambda same: same, _plain):
        with suppress(TypeCheckError):
            return check_type(
                form(value), annotation, collection_check_strategy=CollectionCheckStrategy.ALL_ITEMS
            )
    expected = re.sub(r"Literal\[([^]]*)]", r"one of \1", parameter.annotation).replace("'", "")
    expected = expected.replace("PathOrName", "str | Path").replace("Pairs", "a list of pairs of str")
    expected = expected.replace("Corpora", "a list of corpora or of pairs of str").replace(" | ", " or ")
    raise WrongType(f"The argument '{parameter.name}' must be {expected}, not {reprlib.repr(value)}.")


def _plain(value: Any) -> Any:
    """NumPy's numbers as Python's, and a tuple, an array or a generator as a list, at any depth."""
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return list(map(_plain, value))
    return value


def _check_value(value: Any, parameter: inspect.Parameter) -> None:
    """The commands reach these faults too, so the message names the flag."""
    flag = _FLAGS.get(parameter.name, f"--{parameter.name.replace('_', '-')}")
    if isinstance(value, int) and abs(value) >= LARGEST:
        raise UsageError(f"{flag} is far too large. Give a number of at most 18 digits.")
    items = value if isinstance(value, list | tuple) else [value]
    empty = not items or any(isinstance(item, str) and not item.strip() for item in items)
    if empty and parameter.default is None and parameter.name not in _MAY_BE_EMPTY:
        raise UsageError(f"{flag} is empty. Give it a value, or leave it out.")


@contextmanager
def _own_state() -> Iterator[None]:
    """Leave the caller's random numbers alone, and work as if there were no no_grad or inference_mode."""
    with ExitStack() as stack:
        stack.callback(
            random.setstate, random.getstate()
        )  # Some libraries draw from it as they are imported.
        if torch := sys.modules.get("torch"):  # A caller who has not imported torch has no state in it.
            for context in (torch.random.fork_rng([]), torch.inference_mode(False), torch.enable_grad()):
                stack.enter_context(context)
        yield

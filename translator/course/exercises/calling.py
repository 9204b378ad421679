"""Calls a learner's function, and notes the faults that a function of any exercise can have."""

import inspect
import traceback
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor

from translator.code.failures import describe_arguments
from translator.course.exercises import Finding

Array = np.ndarray
Arguments = tuple[Any, ...]


class Failed(Exception):
    """A call gave no result to grade. The arguments are a finding's name and its message."""


class LearnerFunction:
    """One function of a learner's file, and what has been found in it so far."""

    def __init__(self, name: str, function: Callable[..., Any], path: str) -> None:
        self.name, self.function, self.path = name, function, path
        self.findings: list[Finding] = []
        self.notes: list[str] = []

    def report(self, name: str, message: str) -> None:
        """One example of each fault is enough, so a second finding of the same name is dropped."""
        if all(finding.name != name for finding in self.findings):
            self.findings.append(Finding(name, message))

    def describe(self, arguments: Arguments) -> str:
        return f"{self.name}({describe_arguments(self.function, arguments)})"

    def call(self, arguments: Arguments) -> Any:
        """Its result for a copy of the arguments. The copy keeps each tensor's layout in memory."""
        try:
            self._signature().bind(*arguments)
        except TypeError as error:
            raise Failed(
                "wrong-arguments",
                f"The model gives {self.name} {len(arguments)} arguments, in the stub's order: {error}.",
            ) from error
        given = deepcopy(arguments)
        try:
            result = self.function(*given)
        except BaseException as error:
            raise failure(error, self.path, self.describe(arguments)) from error
        for name, before, after in zip(self._parameters(), arguments, given, strict=False):
            if not (torch.equal(before, after) if isinstance(before, Tensor) else before == after):
                self.report(
                    "changes-input",
                    f"{self.name} changes its argument {name} in place, and the caller still needs it. "
                    f"It went in as {_sample(before)} and came back as {_sample(after)}. "
                    "Operators such as /= and +=, and methods such as add_, overwrite what they are given.",
                )
        if result is None:
            raise Failed("returns-nothing", f"{self.name} returned None. Does it end with a return?")
        return result

    def array(self, arguments: Arguments) -> Array:
        """Its result as an array. One in the wrong wrapping is reported, and its numbers are still graded."""
        result = self.call(arguments)
        if isinstance(result, tuple | list) and result and isinstance(result[0], Tensor):
            kind = type(result).__name__
            self.report(
                "returns-tuple",
                f"{self.name} returns a {kind} of {len(result)}, but the model needs one tensor: the result alone.",
            )
            result = _first_tensor(result, arguments)
        if not isinstance(result, Tensor):
            message = (
                f"{self.name} returns a value of type {type(result).__name__}, but the model needs a tensor."
            )
            if not isinstance(result, Array):
                raise Failed("not-a-tensor", message)
            self.report("not-a-tensor", message)
            return result.astype(float)
        # The model converts masks and positions itself. What is made from activations must keep their type.
        if _is_activation(arguments[0]) and result.dtype != arguments[0].dtype:
            self.report(
                "wrong-dtype",
                f"{self.name} gets {arguments[0].dtype} and returns {result.dtype}, which the next layer "
                "can't multiply by its weights. Convert the result back.",
            )
        return as_array(result)

    def check_gradients(self, arguments: Arguments, count: int, right: Callable[..., Array] | None) -> None:
        """Gradients must reach the first `count` arguments, and be those of `right` if that is given."""
        if any(finding.name == "changes-input" for finding in self.findings):
            return  # A change in place can break the backward pass, and it has been reported already.
        leaves = [tensor.clone().requires_grad_() for tensor in arguments[:count]]
        random = np.random.default_rng(0)
        try:
            with torch.enable_grad():
                result = self.function(*(leaf.clone() for leaf in leaves), *deepcopy(arguments[count:]))
                if not isinstance(result := _first_tensor(result, arguments), Tensor):
                    return
                loss_weights = random.normal(size=result.shape)
                if (loss := (result * tensor(loss_weights)).sum()).requires_grad:
                    loss.backward()
        except Exception as error:
            cause = failure(error, self.path).args[1]
            self.report(
                "no-gradient", f"{self.name} can't be trained: it fails once gradients are on. {cause}"
            )
            return
        names = self._parameters()
        if cut_off := [name for name, leaf in zip(names, leaves, strict=False) if leaf.grad is None]:
            self.report(
                "no-gradient",
                f"No gradient reaches {', '.join(cut_off)}: backward() finds a slope of 0 there, so the layers "
                "below can't learn. Either the input is unused, or the graph is cut: look for detach, no_grad, .data, "
                ".item(), NumPy, or torch.tensor(...) around a result.",
            )
            return
        for index, leaf in enumerate(leaves if right else []):
            direction = random.normal(size=leaf.shape)
            expected = (_slope(right, arguments, index, direction) * loss_weights).sum()
            found = (as_array(leaf.grad) * direction).sum()
            if not np.isclose(found, expected, rtol=0.01, atol=0.01):
                self.report(
                    "wrong-gradient" if found else "no-gradient",
                    f"The values are right, but the gradient for {names[index]} is not: along one direction the "
                    f"slope is {expected:.3g}, and backward() finds {found:.3g}. Is a part of the formula detached?",
                )

    def _signature(self) -> inspect.Signature:
        """A function that is written in C, as torch's are, has none, and is taken to accept anything."""
        return inspect.signature(
            (lambda *arguments: None) if inspect.isbuiltin(self.function) else self.function
        )

    def _parameters(self) -> list[str]:
        """A name for each argument, also where the function collects them in *args."""
        parameters = self._signature().parameters.values()
        named = [one.name for one in parameters if one.kind <= one.POSITIONAL_OR_KEYWORD]
        return named + [f"number {index + 1}" for index in range(len(named), 4)]


def failure(error: BaseException, path: str, call: str = "") -> Failed:
    """An exception of the learner's code as a finding, with their line."""
    theirs = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    line = f"\n    line {theirs[-1].lineno}: {theirs[-1].line}" if theirs else ""
    cause = f"{type(error).__name__}: {error!s:.300}".removesuffix(": ")
    if isinstance(error, NotImplementedError) and "raise" in line:
        name = theirs[-1].name
        return Failed("not-written", f"{name} is still the stub. Write your code in the place of this:{line}")
    if isinstance(error, SystemExit):
        return Failed("exits", f"It ends the program, which would end the model's run too.{line}")
    if isinstance(error, EOFError):
        return Failed("asks-for-input", f"It waits for typed input, but nobody is there to answer.{line}")
    if "element of the written-to tensor" in cause:
        return Failed("changes-input", f"It writes in place into the mask, which all heads share.{line}")
    if "view size is not compatible" in cause:
        return Failed(
            "not-contiguous",
            "view can't merge axes that have been transposed, here or by the model as it splits the heads. "
            f"reshape can.{line}",
        )
    return Failed("crashes", f"{cause}{line}" + (f"\nIt was called as {call}." if call else ""))


def tensor(values: Any) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)


def as_array(value: Any) -> Any:
    """A tensor as float64 numbers, and anything else as it is."""
    return value.detach().double().numpy() if isinstance(value, Tensor) else value


def numbers(values: Sequence[float] | Array) -> str:
    """Such as "[0.25, 0, -1e9]". A long row is cut short."""
    shown = [f"{value + 0.0:.3g}".replace("e+0", "e").replace("e-0", "e-") for value in values[:8]]
    return f"[{', '.join(shown)}{', …' if len(values) > 8 else ''}]"


def _sample(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"{numbers(as_array(value).ravel()[:3])[:-1]}, …] of shape {tuple(value.shape)}"
    return f"{value!r:.80}"


def _is_activation(value: object) -> bool:
    return isinstance(value, Tensor) and value.is_floating_point()


def _first_tensor(result: Any, arguments: Arguments) -> Any:
    """Of a pair such as (weights, output), the one that is shaped like the first argument, or else the first."""
    if not isinstance(result, tuple | list):
        return result
    shape = getattr(arguments[0], "shape", None)
    return next((one for one in result if isinstance(one, Tensor) and one.shape == shape), result[0])


def _slope(function: Any, arguments: Arguments, index: int, direction: Array) -> Array:
    """The derivative of each result as one argument moves along `direction`, by central differences."""

    def moved(step: float) -> Array:
        arrays = list(map(as_array, arguments))
        arrays[index] = arrays[index] + step * direction
        return function(*arrays)

    return (moved(1e-6) - moved(-1e-6)) / 2e-6

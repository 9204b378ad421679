"""Apple's GPUs have no float64. Here a CPU stands in for one, and refuses that type as they do."""

import pytest
import torch
from test_inspect import SENTENCE, inspect, tiny
from torch.overrides import TorchFunctionMode

from translator import Translator
from translator.inspection.options import QUESTIONS

pytestmark = pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")
OTHER = SENTENCE.replace("dog", "cat")
VALUES = {"find": "saw:dog", "compare": OTHER}


class NoFloat64(TorchFunctionMode):
    """Weights are on the device. So is whatever is sent there or computed from there, until `cpu()`."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        result, given = func(*args, **(kwargs or {})), [*args, *(kwargs or {}).values()]
        if func is torch.Tensor.cpu or any(isinstance(one, str) and one == "cpu" for one in given):
            return result.clone()
        if on_device(given):
            for tensor in result if isinstance(result, tuple) else [result]:
                if isinstance(tensor, torch.Tensor):
                    assert tensor.dtype != torch.float64, f"float64 on the device, from {func.__name__}"
                    tensor.on_device = True
        return result


def on_device(value):
    if isinstance(value, list | tuple):
        return any(map(on_device, value))
    return isinstance(value, torch.nn.Parameter | torch.device) or hasattr(value, "on_device")


def test_the_stand_in_refuses_float64():
    with NoFloat64():
        product = 2 * tiny().checkpoint.transformer.embedding
        assert product.cpu().double().dtype == torch.float64
        with pytest.raises(AssertionError, match="float64"):
            product.double()


@pytest.mark.parametrize("name", [name for name in QUESTIONS if name != "history"])
def test_no_question_needs_float64_on_the_device(name):
    options = {name: VALUES.get(name, True)} | ({"compare": OTHER} if name == "why" else {})
    for kind in QUESTIONS[name].kinds if name in ("reach", "flow") else [None]:
        with NoFloat64():
            inspect(tiny(), SENTENCE, kind=kind, **options).to_json()


def test_translating_needs_no_float64_on_the_device():
    with NoFloat64():
        assert Translator(tiny()).translate("the <b>dog</b>")

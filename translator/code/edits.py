"""How the code that a model runs differs from the code that we ship."""

import re
import sys
from contextlib import suppress
from dataclasses import is_dataclass
from functools import cache
from inspect import getsource
from itertools import islice
from types import ModuleType

from torch import nn

from translator.code.digests import digest, edited_files, sources
from translator.code.file import Code, code_of

# The layers of torch that our models are built of.
_TORCH_PARTS = {nn.Dropout, nn.Embedding, nn.Identity, nn.Linear, nn.LSTM, nn.ModuleList}
_TORCH_PARTS |= {nn.LayerNorm, nn.RMSNorm, nn.GELU, nn.ReLU, nn.SiLU}


def is_shipped(model: nn.Module) -> bool:
    """Whether a speed-up may assume what the model's code does."""
    return not edits_of(model)


def edits_of(model: nn.Module) -> list[str]:
    """Each way in which this model's code is not the shipped one, in words."""
    changed = (f"a changed {type(part).__name__}" for part in model.modules() if not _is_untouched(part))
    return list(edits(code_of(model))) or list(islice(changed, 1))


def edits(code: Code, search_too: bool = True) -> dict[str, str]:
    """Each difference from the shipped code, with its digest. Without `search_too`, only those in the model."""
    found = {}
    if names := [name for name in code.definitions if search_too or name != "beam_step"]:
        found[f"{', '.join(names)} from {code.file_name}"] = code.digest
    for path in sources():
        if not (search_too or path.startswith("model/")):
            continue
        if path in edited_files():
            found[f"an edited {path}"] = edited_files()[path]
        elif module := sys.modules.get(_module_name(path)):
            for name in _top_level_names(path):
                if not _is_original(part := getattr(module, name, None), name, module):
                    found[f"a replaced {name}"] = _digest_of(part)
    return found


def forward_is_ours(model: nn.Module) -> bool:
    """Whether `model(source, target)` is still `encode`, `decode` and `logits` in turn, and nothing else."""
    module = sys.modules[f"{code_of(model).package}.transformer"]
    edited = "model/transformer.py" in edited_files()
    return not edited and _is_original(type(model).forward, "forward", module) and _is_untouched(model)


def _module_name(path: str) -> str:
    return "translator." + path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


@cache
def _top_level_names(path: str) -> list[str]:
    return re.findall(r"(?m)^(?:def|class) (\w+)", sources()[path])


def _is_original(part: object, name: str, module: ModuleType) -> bool:
    """Whether this function, or this class with all its methods, is the one of that name in the module's file."""
    if not isinstance(part, type):
        compiled = getattr(part, "__code__", None)
        return compiled is not None and (compiled.co_filename, compiled.co_name) == (module.__file__, name)
    # Python writes some methods of data classes and named tuples itself.
    generated = is_dataclass(part) or issubclass(part, tuple)
    return (part.__module__, part.__name__) == (module.__name__, name) and all(
        _is_original(method, key, module)
        for key, method in vars(part).items()
        if callable(method) and not key.startswith("__annotate") and not (generated and key.startswith("_"))
    )


def _is_untouched(part: nn.Module) -> bool:
    """A caller who holds the torch module may have swapped a part, or given it a hook or another `forward`."""
    ours = type(part).__module__.startswith(("translator.", "translator_code_"))
    hooked = part._forward_hooks or part._forward_pre_hooks
    overridden = vars(part).keys() & {"forward", "encode", "decode", "logits", "add_positions"}
    return (ours or type(part) in _TORCH_PARTS) and not (hooked or overridden)


def _digest_of(part: object) -> str:
    """A class's own source would miss a method that was put in at run time, so each method is read."""
    texts = []
    for function in vars(part).values() if isinstance(part, type) else [part]:
        with suppress(OSError, TypeError):  # Code that was typed at a prompt has no source.
            texts.append(getsource(function))  # type: ignore[arg-type]
    return digest("\n".join(texts))

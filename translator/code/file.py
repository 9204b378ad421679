"""--code FILE: a private copy of `translator.model`, in which the file's names replace ours.

The copy is why two models in one process can run different code, and why the package itself never changes.
"""

import builtins
import itertools
import linecache
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from translator.code.digests import PACKAGE, digest, sources
from translator.code.failures import explained, explaining
from translator.code.naming import name_attention_blocks
from translator.errors import TranslatorError
from translator.model.config import Config
from translator.model.transformer import Transformer

MODEL = "translator.model"
# Each comes after those whose classes it builds on. The config and the probe are shared, and not copied.
_COPIED = (
    "positions",
    "variants",
    "variants.word_order",
    "attention",
    "layers",
    "variants.encoders",
    "transformer",
)
_LOADED: dict[str, "Code"] = {}
_NUMBERS = itertools.count(1)


@dataclass(frozen=True)
class Code:
    """The code to build a model from."""

    package: str = MODEL
    path: str = ""  # the learner's file, as they named it
    digest: str = ""
    # The learner's parts, by the names that they replace.
    definitions: dict[str, Any] = field(default_factory=dict)

    @property
    def file_name(self) -> str:
        return Path(self.path).name

    def build(self, config: Config) -> Transformer:
        with self.explaining():
            model = sys.modules[f"{self.package}.transformer"].Transformer(config)
        if self.definitions.keys() & {"EncoderLayer", "DecoderLayer"}:
            name_attention_blocks(model, sys.modules[f"{self.package}.attention"].MultiHeadAttention)
        return model

    def explaining(self) -> AbstractContextManager[None]:
        """Inside this, a failure is laid at the learner's file, if there is one."""
        return explaining(self.path) if self.path else nullcontext()

    def unused(self, config: Config) -> list[str]:
        """The learner's parts that a model of this kind does not have."""
        lacks = {
            "sinusoids": not config.positions.startswith("sinusoid"),
            "layer_norm": config.norm != "layer",
            "LayerNorm": config.norm != "layer",
            "FeedForward": config.gated,
            "EncoderLayer": config.encoder != "attention",
        }
        return [name for name in self.definitions if lacks.get(name)]


OURS = Code()


def code_of(model: object) -> Code:
    return _LOADED.get(type(model).__module__.partition(".")[0], OURS)


def load_code(path: str | os.PathLike[str] | None) -> Code:
    """Run the learner's file, and put what it defines in the place of our parts. With no file, our own code."""
    if path is None:
        return OURS
    path = os.fspath(path)
    source = read_source(path)
    package = f"translator_code_{next(_NUMBERS)}"
    modules = _copy_of_model(package)
    owners = {name: module for module in modules.values() for name in _parts(module)}
    ours = {name: getattr(module, name) for name, module in owners.items()}

    learner = sys.modules[f"{package}.learner"] = ModuleType(f"{package}.learner")
    vars(learner).update(__file__=path, __builtins__=modules[MODEL].__builtins__ | {"print": _print_aside})
    with explaining(path):
        exec(compile(source, path, "exec", dont_inherit=True), vars(learner))

    definitions = {
        name: part
        for name, part in vars(learner).items()
        if (name in ours or name == "beam_step") and callable(part) and not _is_mere_import(name, part, ours)
    }
    if not definitions:
        names = [name for name, module in owners.items() if ".variants" not in module.__name__]
        raise TranslatorError(
            f"{path} replaces nothing. At its top level, define one of: {', '.join(names)}, beam_step. "
            "For a file to begin with, run: translator exercise attention"
        )
    for name, part in definitions.items():
        definitions[name] = explained(part, name, path)
        if name in owners:
            setattr(owners[name], name, definitions[name])
    # A wrong result of the learner's part may fail only later, in a line of ours.
    whole = modules[f"{MODEL}.transformer"].Transformer
    for method in ("encode", "decode"):
        setattr(whole, method, explaining(path)(getattr(whole, method)))
    _LOADED[package] = Code(package, path, digest(source), definitions)
    return _LOADED[package]


def read_source(path: str) -> str:
    """A learner's file, decoded as Python decodes it."""
    if path.endswith(".ipynb"):
        raise TranslatorError(f"{path} is a notebook. Copy your code into a .py file, and name that.")
    try:
        source = decode_source(Path(path).read_bytes())
    except OSError as error:
        raise TranslatorError(f"Can't read {path}: {error.strerror}. Name a Python file.") from error
    except (SyntaxError, UnicodeError) as error:
        raise TranslatorError(f"{path} is not UTF-8 text. Save it as a .py file in UTF-8.") from error
    # Messages quote the lines that ran, even if the file has been saved again since.
    linecache.cache[path] = len(source), None, source.splitlines(keepends=True), path
    return source


def _print_aside(*values: object, file: Any = None, **options: Any) -> None:
    """A learner's `print` goes to standard error, so that it never ends up in a translation or in JSON."""
    print(*values, file=file or sys.stderr, **options)


def _copy_of_model(package: str) -> dict[str, ModuleType]:
    """The modules of `translator.model`, run anew under the name `package`, by their usual names."""
    modules = {MODEL + name: ModuleType(package + name) for name in ("", *(f".{one}" for one in _COPIED))}
    root = ModuleType("translator")
    vars(root).update(vars(import_module("translator")), model=modules[MODEL])

    def import_copy(
        name: str, scope: Any = None, local: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        if name in modules:
            return modules[name] if fromlist else root
        return builtins.__import__(name, scope, local, fromlist, level)

    vars(modules[MODEL]).update({name: import_module(f"{MODEL}.{name}") for name in ("config", "probe")})
    for name, module in modules.items():
        sys.modules[module.__name__] = module  # torchrun's processes send each other models by these names.
        module.__dict__["__builtins__"] = vars(builtins) | {"__import__": import_copy}
        if name != MODEL:
            parent, _, child = name.rpartition(".")
            setattr(modules[parent], child, module)
            module.__file__ = file = str(import_module(name).__file__)
            source = sources()[Path(file).relative_to(PACKAGE).as_posix()]
            exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    return modules


def _parts(module: ModuleType) -> list[str]:
    """The functions and classes that the module defines."""
    own = (
        name for name, part in vars(module).items() if getattr(part, "__module__", None) == module.__name__
    )
    return [name for name in own if not name.startswith("_")]


def _is_mere_import(name: str, part: object, ours: dict[str, object]) -> bool:
    """`from torch.nn import LayerNorm`, say, is there to be used and is not meant to replace our LayerNorm."""
    from_torch = (getattr(part, "__module__", None) or "").startswith("torch")
    return part is ours.get(name) or (from_torch and getattr(part, "__name__", None) == name)

"""Everything that a run works on, and all of it that must be saved for the run to go on later."""

import math
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path

from translator.corpus import Pair
from translator.store import bundle
from translator.store.bundle import Bundle, Extras, Weights
from translator.training.batches import Place
from translator.training.examples import Examples
from translator.training.recipe import Recipe
from translator.training.settings import Settings


@dataclass
class State:
    """How far a run has come. It is saved as JSON."""

    step: int = 0
    seconds: float = 0  # spent in the loop, over all sittings
    allowance: float | None = None  # seconds that the budget leaves for the loop
    place: Place = field(default_factory=Place)
    # Each validation so far: step, share of the run, seconds, loss and BLEU.
    checks: list[tuple[int, float, float, float, float]] = field(default_factory=list)
    stalled_at: float | None = None  # the share of the run at which validation had stopped improving


@dataclass
class Job:
    settings: Settings
    recipe: Recipe
    fingerprints: dict[str, str]  # of the training and the validation pairs
    bundle: Bundle  # with the current weights; its card describes the best ones
    examples: Examples
    valid: list[Pair]
    valid_examples: Examples | None
    sample: str
    state: State = field(default_factory=State)
    best: Weights = field(default_factory=dict)  # empty until the first validation
    optimizer_state: Weights = field(default_factory=dict)
    history: dict[int, Weights] = field(default_factory=dict)

    def save(self, path: Path, resumable: bool) -> None:
        current = self.bundle.transformer.state_dict()
        if not all(math.isfinite(weight.sum()) for weight in current.values()):
            raise FloatingPointError
        card = replace(self.bundle.card, date=datetime.now().astimezone().isoformat(timespec="seconds"))
        self.bundle.card = card if self.best else replace(card, steps=self.state.step)
        run = {name: asdict(getattr(self, name)) for name in ("settings", "recipe", "state")}
        tensors = {f"weights/{name}": weight for name, weight in current.items()} | self.optimizer_state
        extras = Extras(self.history, run | {"fingerprints": self.fingerprints}, tensors if resumable else {})
        bundle.save(path, self.bundle, self.best or current, extras)

    def restore(self, extras: Extras) -> None:
        """Undo `save`. The bundle was read from the same folder, so it holds the best weights."""
        saved = extras.run["state"]
        self.state = State(**saved | {"place": Place(**saved["place"])})
        self.history = extras.history
        model = self.bundle.transformer
        if self.bundle.card.score is not None:
            self.best = {name: weight.clone() for name, weight in model.state_dict().items()}
        model.load_state_dict({name: extras.state.pop(f"weights/{name}") for name in model.state_dict()})
        self.optimizer_state = extras.state

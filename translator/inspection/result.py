"""What `inspect` returns, and its JSON."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from translator.decoding.switches import Head
from translator.inspection.align import Alignment
from translator.inspection.explain import Explanation
from translator.inspection.questions import Comparison, Effect, History, Link, Ranking, habit
from translator.inspection.reach import Reach
from translator.inspection.scene import Scene

Answer = Explanation | Link | Comparison | Alignment | History | Reach | None


@dataclass(frozen=True)
class Attention:
    """One head's map. `weights[i][j]` is query i on key j, and each row sums to 1."""

    kind: str
    layer: int
    head: int
    guided: bool
    tag: str
    queries: list[str]
    keys: list[str]
    weights: list[list[float]]


@dataclass(repr=False)
class Inspection:
    """`translation`, `attention` and `to_json` are public. The fields are for the views."""

    _scene: Scene
    _answer: Answer
    _effect: Effect | None

    @property
    def translation(self) -> str:
        return self._scene.trace.translation

    @cached_property
    def attention(self) -> list[Attention]:
        scene = self._scene
        queries, keys = ([word.text for word in words] for words in (scene.queries, scene.keys))
        return [
            Attention(*head, scene.guided(head), habit(scene, head), queries, keys, weights.round(8).tolist())
            for head, weights in scene.maps.items()
        ]

    def to_json(self) -> dict[str, Any]:
        """What `translator inspect --json` prints."""
        scene = self._scene
        data = {
            "source": scene.trace.source.text,
            "translation": self.translation,
            "probability": math.exp(scene.trace.log_probability),
            "word": scene.word,
            "attention": [dict(vars(head)) for head in self.attention],
        }
        if effect := self._effect:
            data["before"] = {
                "translation": effect.before.translation,
                "probability": math.exp(effect.before.log_probability),
                "probability_after": math.exp(effect.kept),
            }
        return data | self._answer_json()

    def __repr__(self) -> str:
        return f"Inspection(translation={self.translation!r}, attention=<{len(self._scene.maps)} heads>)"

    def _answer_json(self) -> dict[str, Any]:
        scene = self._scene

        def named(head: Head) -> dict[str, Any]:
            return head._asdict() | {"guided": scene.guided(head)}

        def ranked(ranking: Ranking, measure: str) -> list[dict[str, Any]]:
            return [named(head) | {measure: value} for head, value in ranking]

        def fields(record: object) -> dict[str, Any]:
            return {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in vars(record).items()}

        match self._answer:
            case Explanation() as steps if scene.head:
                return {"explain": named(scene.head) | fields(steps)}
            case Link(ranking=ranking):
                return {"find": ranked(ranking, "weight")}
            case Comparison(other=other, ranking=ranking):
                heads = ranked(ranking, "moved")
                return {
                    "compare": {"source": other.source.text, "translation": other.translation, "heads": heads}
                }
            case Alignment(pairs=pairs):
                return {"alignment": [list(pair) for pair in pairs]}
            case History(frames=frames) if scene.head:
                return {"history": named(scene.head) | {"frames": [fields(frame) for frame in frames]}}
            case Reach() as reach:
                return {"reach": {"keys": [key.text for key in scene.keys]} | fields(reach)}
        return {}

"""From a request to its result."""

from translator.decoding.engine import Engine
from translator.inspection import questions
from translator.inspection.align import align
from translator.inspection.explain import explain
from translator.inspection.reach import reach
from translator.inspection.request import Request
from translator.inspection.result import Answer, Inspection
from translator.inspection.scene import set_scene


def answer(engine: Engine, request: Request) -> Inspection:
    scene = set_scene(engine, request)
    found: Answer = None
    if request.explain:
        found = explain(scene)
    elif request.link:
        found = questions.find(scene, request.link[1])
    elif request.compare:
        found = questions.compare(scene, request.compare)
    elif request.align:
        found = align(engine.bundle.transformer, scene.trace)
    elif request.history:
        found = questions.history(scene)
    elif request.reach:
        found = reach(scene)
    switched = request.ablate or request.window is not None
    return Inspection(scene, found, questions.effect(scene) if switched else None)

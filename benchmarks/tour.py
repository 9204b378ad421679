"""Check what docs/tour.md says of a default model. Give it models that were trained with different seeds.

python benchmarks/tour.py MODEL...
"""

import sys
import warnings
from collections.abc import Iterator

import numpy as np

from translator import Translator
from translator.corpus.pronouns.lexicon import lexicon
from translator.corpus.starter import EXAMPLE as TIRED

WIDE = TIRED.replace("tired", "wide")
ADJECTIVES = {one.words[0] for one, _ in lexicon().predicates if one.form == "adjectives"}
WRONG = "L'animal n'a pas traversé la rue parce qu'elle était trop fatiguée."


def claims(model: Translator) -> Iterator[tuple[str, bool, object]]:
    """Each claim, whether it holds, and the figure behind it."""

    def answer(**question):
        return model.inspect(**question).answer

    def row(word, sentence=TIRED, **where):
        heads = model.inspect(sentence, **where).attention
        return [dict(zip(h.keys, h.weights[h.queries.index(word)], strict=True)) for h in heads]

    tired, wide = model.translate(TIRED), model.translate(WIDE)
    yield "il for tired, elle for wide", "qu'il" in tired and "qu'elle" in wide, (tired, wide)
    nearest = [one.piece.strip("▁") for one in answer(flow=True, word="tired").nearest]
    yield "tired lies near other adjectives", len(ADJECTIVES.intersection(nearest)) > 1, nearest
    nouns = [
        row("it", text, layer=3, head=3)[0][noun] for text, noun in ((TIRED, "animal"), (WIDE, "street"))
    ]
    yield "the guided head finds each noun", min(nouns) > 0.9, np.round(nouns, 2)
    yield "one layer reaches every word", min(answer(reach=True).shares[0]) > 0, ""
    reached = dict(zip(TIRED.split(), (answer(reach=True, window=1).shares > 0).sum(axis=0), strict=False))
    layers = [int(reached[word]) for word in ("because", "street", "animal")]
    yield "through a window, animal never arrives", layers == [3, 2, 0], layers
    [first] = model.inspect(kind="decoder", layer=1, head=1).attention
    yield "the decoder's map is a triangle", not np.triu(first.weights, 1).any(), ""
    lookers = sum(max(head, key=head.get) == "street" for head in row("rue", kind="cross"))
    yield "heads look at street to write rue", lookers > 1, f"{lookers} heads"
    yield "the search keeps four beginnings", answer(search=True).width == 4, ""
    costly = [step.piece for step in answer(next=True, target=WRONG).steps if step.loss > 1]
    yield "the loss of elle stands out", "elle" in costly and len(costly) <= 3, costly
    frames = answer(history=True).frames
    yield "step 0 is noise", frames[0].step == 0 and "rue" not in frames[0].translation.split(), ""
    why = answer(compare=WIDE, why=True)
    yield "the translations part at il and elle", why.words == ("il", "elle"), why.words
    chain = [(head.kind, head.layer, head.head) for head in why.heads[:3]]
    early = any(kind == "encoder" and layer < 3 for kind, layer, _ in chain)
    yield "an earlier head and the guided one lead", early and ("encoder", 3, 3) in chain, chain
    without = model.translate(WIDE, ablate="encoder:3.3")
    yield "without the guided head, wide gets il", "qu'il" in without, without


warnings.simplefilter("ignore")  # A model with a head switched off is rightly unsure.
failures = 0
for name in sys.argv[1:]:
    for claim, holds, figure in claims(Translator.load(name, device="cpu")):
        print(f"{name}  {'holds' if holds else 'FAILS'}  {claim:42}{figure}")
        failures += not holds
sys.exit(failures > 0)

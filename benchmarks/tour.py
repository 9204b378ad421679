"""Check what docs/tour.md says of a default model. Give it models that were trained with different seeds.

python benchmarks/tour.py MODEL...
"""

import sys
import warnings
from collections.abc import Iterator

import numpy as np

from translator import Translator
from translator.corpus.starter import EXAMPLE as TIRED

WIDE = TIRED.replace("tired", "wide")
FOLLOWED = ("The dog followed the cat.", "The cat followed the dog.")
ADJECTIVES = {"hungry", "nervous", "sad", "scared", "sick", "slow", "weak", "young"}
WRONG = "L'animal n'a pas traversé la rue parce qu'elle était trop fatiguée."


def claims(model: Translator) -> Iterator[tuple[str, bool, object]]:
    """Each claim with its section, whether it holds, and the figure behind it."""

    def answer(**question):
        return model.inspect(**question).answer

    def row(word, sentence=TIRED, **where):
        heads = model.inspect(sentence, **where).attention
        return [dict(zip(h.keys, h.weights[h.queries.index(word)], strict=True)) for h in heads]

    tired, wide = model.translate(TIRED), model.translate(WIDE)
    yield "1 il for tired, elle for wide", "qu'il" in tired and "qu'elle" in wide, ""
    nearest = [one.piece.strip("▁") for one in answer(flow=True, word="tired").nearest]
    yield "2 tired lies near other adjectives", len(ADJECTIVES.intersection(nearest)) > 1, nearest
    whole, bags = ({model.translate(text, ablate=off) for text in FOLLOWED} for off in ([], ["positions"]))
    yield "3 two orders are one without positions", (len(whole), len(bags)) == (2, 1), bags
    nouns = [
        row("it", text, layer=3, head=3)[0][noun] for text, noun in ((TIRED, "animal"), (WIDE, "street"))
    ]
    yield "4 the guided head finds each noun", min(nouns) > 0.9, np.round(nouns, 2)
    head, weight = answer(find="it:tired").ranking[0]
    yield "6 an earlier head fetches tired", head.layer < 3 and weight > 0.5, f"{head} {weight:.2f}"
    steps, without = (answer(next=True, ablate=off).steps for off in ([], ["encoder:3.3"]))
    at = [step.piece for step in steps].index("il")
    il = [
        next(one.probability for one in run[at].candidates if one.piece == "il") for run in (steps, without)
    ]
    yield "6 in most runs, il needs the guided head", il[0] > 0.8 and il[1] < il[0] - 0.1, np.round(il, 2)
    change = max(one.change for one in answer(flow=True, word="it").sublayers)
    yield "7 additions are short", change < 1, f"{change:.2f}"
    pieces = [step.piece for step in answer(next=True, ablate=["decoder:1.ffn", "decoder:2.ffn"]).steps]
    repeats = np.mean([a == b for a, b in zip(pieces, pieces[1:], strict=False)])
    yield "7 the decoder stutters", repeats > 0.25, f"{repeats:.2f} of its pieces are repeats"
    yield "8 one layer reaches every word", min(answer(reach=True).shares[0]) > 0, ""
    reached = dict(zip(TIRED.split(), (answer(reach=True, window=1).shares > 0).sum(axis=0), strict=False))
    layers = [int(reached[word]) for word in ("street", "tired", "animal")]
    yield "8 a window delays street, tired and animal", layers == [2, 1, 0], ""
    lookers = sum(max(head, key=head.get) == "street" for head in row("rue", kind="cross"))
    yield "9 several heads look at street", lookers > 2, f"{lookers} heads"
    blind = [model.translate(text, ablate=["cross:1", "cross:2"]) for text in (TIRED, FOLLOWED[0])]
    yield "9 the same words without cross-attention", blind[0] == blind[1], blind[1]
    rue = [guess.probability for guess in answer(flow=True, word="rue").guesses]
    yield "10 rue wins in the second layer", rue[0] < 0.3 < 0.5 < rue[1], np.round(rue, 2)
    product = np.prod([step.probability for step in steps])
    yield "10 the product is about 0.1", 0.05 < product < 0.2, f"{product:.2f}"
    costly = [step.piece for step in answer(next=True, target=WRONG).steps if step.loss > 1]
    yield "11 the loss of elle stands out", "elle" in costly and len(costly) <= 3, costly
    frames = answer(history=True).frames
    yield "11 step 0 is noise", frames[0].step == 0 and "rue" not in frames[0].translation.split(), ""


warnings.simplefilter("ignore")  # a model with parts switched off is rightly unsure
verdicts: dict[str, list[bool]] = {}
for name in sys.argv[1:]:
    for claim, holds, figure in claims(Translator.load(name, device="cpu")):
        print(f"{name}  {'holds' if holds else 'FAILS'}  {claim:44}{figure}")
        verdicts.setdefault(claim, []).append(bool(holds))
sys.exit(
    not all(np.mean(runs) > 0.5 if "most runs" in claim else all(runs) for claim, runs in verdicts.items())
)

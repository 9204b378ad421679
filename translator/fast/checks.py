"""Whether the model, as it is written now, gives the same numbers with packing and with the cache.

Both assume that pieces meet only in attention, under its masks. A recurrent encoder breaks that, and so may
a learner's edit. Each check runs on a miniature of the model, with random weights.
"""

from dataclasses import replace
from functools import cache

import torch

from translator.model.cache import Cache
from translator.model.config import Config
from translator.model.transformer import Packing, Transformer

SOURCE, TARGET = torch.arange(3, 35).view(2, 2, 8)


@cache
@torch.inference_mode()
def packing_agrees(config: Config) -> bool:
    model = _miniature(config)
    return _close(
        model(SOURCE.view(1, -1), TARGET.view(1, -1), packing=_two_in_a_row()), model(SOURCE, TARGET)
    )


@cache
@torch.inference_mode()
def cache_agrees(config: Config) -> bool:
    """Whether two targets that share a row of the cache, and are read piece by piece, get their own vectors."""
    model, source, kept = _miniature(config), SOURCE[:1], Cache()
    memory, steps = model.encode(source), []
    for length in range(1, 5):
        keys = torch.arange(2 * length)
        mask = keys % 2 == torch.arange(2)[:, None]
        packing = Packing(target_positions=keys[None] // 2, target_mask=mask)
        steps.append(
            model.decode(TARGET[None, :, length - 1], memory, source, packing=packing, cache=kept)[0]
        )
    return _close(torch.stack(steps, dim=1), model.decode(TARGET[:, :4], memory.expand(2, -1, -1), source))


def _two_in_a_row() -> Packing:
    sentence, positions = torch.arange(16) // 8, torch.arange(16)[None] % 8
    same = sentence == sentence[:, None]
    return Packing(positions, positions, same, same, same)


def _miniature(config: Config) -> Transformer:
    sizes = dict(
        vocab_size=40, target_vocab_size=None, encoder_layers=1, decoder_layers=2, d_model=32, d_ff=32
    )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        model = Transformer(replace(config, **sizes, d_k=8, pad_id=0))  # type: ignore[arg-type]
        for weight in model.parameters():  # a part that starts at zero would hide what it does later
            weight.add_(0.1 * torch.randn_like(weight))
    return model.eval()


def _close(fast: torch.Tensor, plain: torch.Tensor) -> bool:
    return torch.allclose(fast.flatten(), plain.flatten(), atol=1e-3)

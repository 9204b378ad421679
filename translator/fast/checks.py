"""Whether the model, as it is written now, gives the same numbers with packing and with the cache.

Both assume that pieces meet only in attention, under its masks. A recurrent encoder breaks that, and so may
a learner's edit. Each check runs on a miniature of the model with random weights, and fails if that can't run.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cache

import torch
from torch import Tensor

from translator.model.cache import Cache
from translator.model.config import Config
from translator.model.transformer import Packing, Transformer

# Two pairs of eight pieces a side. The second source ends in padding.
SOURCE = torch.tensor([[3, 4, 5, 6, 7, 8, 9, 2], [10, 11, 12, 13, 2, 0, 0, 0]])
TARGET = torch.arange(14, 30).view(2, 8)


@cache
@torch.inference_mode()
def packing_agrees(config: Config) -> bool:
    """Whether the two pairs get the same logits in one row, with no padding, as in two."""
    pair, positions = torch.arange(16) // 8, torch.arange(16)[None] % 8
    same = pair == pair[:, None]
    packing = Packing(positions[:, :13], positions, same[:13, :13], same, same[:, :13])
    with suppress(RuntimeError, IndexError), torch.random.fork_rng(devices=[]):
        model = _miniature(config).train()
        return _close(
            model(SOURCE.view(1, -1)[:, :13], TARGET.view(1, -1), packing=packing), model(SOURCE, TARGET)
        )
    return False


@cache
@torch.inference_mode()
def cache_agrees(config: Config) -> bool:
    """Whether two targets that share a row of the cache, and are read piece by piece, get their own vectors."""
    with suppress(RuntimeError, IndexError), torch.random.fork_rng(devices=[]):
        model, source, kept, steps = _miniature(config).eval(), SOURCE[:1], Cache(), []
        memory = model.encode(source)
        for length in range(1, TARGET.shape[1] + 1):
            keys = torch.arange(2 * length)
            packing = Packing(
                target_positions=keys[None] // 2, target_visible=keys % 2 == torch.arange(2)[:, None]
            )
            steps.append(
                model.decode(TARGET[None, :, length - 1], memory, source, packing=packing, cache=kept)[0]
            )
        return _close(torch.stack(steps, dim=1), model.decode(TARGET, memory.expand(2, -1, -1), source))
    return False


def _miniature(config: Config) -> Transformer:
    torch.default_generator.manual_seed(0)
    config = replace(config, vocab_size=30, target_vocab_size=None, pad_id=0, dropout=0)
    model = Transformer(replace(config, encoder_layers=1, decoder_layers=2, d_model=32, d_k=8, d_ff=32))
    for weight in model.parameters():  # a part that starts at zero would hide what it does later
        weight.add_(0.1 * torch.randn_like(weight))
    return model


def _close(fast: Tensor, plain: Tensor) -> bool:
    return torch.allclose(fast.flatten(), plain.flatten(), atol=1e-3)

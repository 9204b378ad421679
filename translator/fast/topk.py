"""A top-k for long rows, which beam search takes at every step."""

import torch
from torch import Tensor


def blockwise_topk(x: Tensor, count: int, block: int = 128) -> tuple[Tensor, Tensor]:
    """torch.topk(x, count) for x (n, vocabulary). The top values lie in the blocks with the top maxima."""
    blocks = x.shape[1] // block
    if blocks <= 2 * count:
        return x.topk(count)
    best_blocks = x[:, : blocks * block].unflatten(1, (blocks, block)).amax(dim=-1).topk(count).indices
    within = (best_blocks[..., None] * block + torch.arange(block, device=x.device)).flatten(1)
    rest = torch.arange(blocks * block, x.shape[1], device=x.device).expand(len(x), -1)
    candidates = torch.cat([within, rest], dim=1)
    values, best = x.gather(1, candidates).topk(count)
    return values, candidates.gather(1, best)

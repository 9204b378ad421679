"""The Transformer of "Attention Is All You Need" (Vaswani et al., 2017): tensors in, tensors out.

In the paper's order: transformer (figure 1), layers (3.1, 3.3), attention (3.2), positions (3.5).
Training, translating and inspecting all run this code. At first reading, skip the two folders: `variants/`
holds what the paper does not have, and `probe/` lets the tools look inside. `probe("name", x)` returns x.

Shapes in docstrings use B for the batch, S for source and T for target positions, Q and K for queries and
keys, and h for heads. A piece is a token: a word or a part of one.

One file calls another's parts by their full names, as in `positions.sinusoids`. So a part that you replace in
its own module is replaced everywhere.
"""

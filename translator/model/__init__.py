"""The Transformer of "Attention Is All You Need" (Vaswani et al., 2017): tensors in, tensors out.

In the paper's order: transformer (figure 1), layers (3.1, 3.3), attention (3.2), positions (3.5).
Training, translating and inspecting all run this code. `variants/` holds what the paper does not have.

Shapes in docstrings use B for the batch, S for source and T for target positions, Q and K for queries and
keys, and h for heads. A piece is a token: a word or a part of one. `probe("name", x)` returns x; see probe.py.
"""

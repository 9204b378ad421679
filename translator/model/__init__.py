"""The Transformer of "Attention Is All You Need" (Vaswani et al., 2017): tensors in, tensors out.

Read in this order: config, attention, layers, positions, transformer.
Shapes in docstrings use B for the batch, S for source and T for target positions,
Q and K for queries and keys, and h for heads.
"""

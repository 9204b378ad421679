"""Models on disk: our own folders, and pretrained checkpoints read into the same Transformer."""

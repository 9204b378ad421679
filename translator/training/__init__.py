"""Training. `run.train` is the way in; it reports through a callback and prints nothing."""

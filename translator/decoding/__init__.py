"""From a model and sentences to their likeliest translations."""

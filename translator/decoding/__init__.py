"""From a model to translations: beam search, then sentences, then whole lines of text."""

"""Languages, words, the tokenizer, and what is copied through untranslated."""

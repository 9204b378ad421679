"""Files, the catalogue and the starter corpus, all to sentence pairs."""

from translator.corpus.pairs import Corpus, Drop, Pair
from translator.corpus.specs import files_of, from_pairs, has_splits, read_corpus
from translator.corpus.splits import Split, hold_out, sentence_key

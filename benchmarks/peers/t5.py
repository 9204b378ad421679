"""Translate standard input with a T5 model and beam 4, in batches sorted by length.

t5.py transformers LANGUAGE ID
t5.py float32|int8 LANGUAGE FOLDER     with CTranslate2, from the model converted into FOLDER
"""

import os
import sys

engine, language = sys.argv[1:3]
threads = int(os.environ["OMP_NUM_THREADS"])
texts = [f"translate English to {language}: {line.strip()}" for line in sys.stdin]

if engine == "transformers":
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[3], local_files_only=True)
    model = transformers.T5ForConditionalGeneration.from_pretrained(sys.argv[3], local_files_only=True)
    lengths = [len(ids) for ids in tokenizer(texts).input_ids]
    order, found = sorted(range(len(texts)), key=lengths.__getitem__), {}
    for first in range(0, len(order), 32):
        rows = order[first : first + 32]
        batch = tokenizer([texts[row] for row in rows], return_tensors="pt", padding=True)
        # early_stopping is what the model's own config asks for in translation.
        ids = model.generate(**batch, num_beams=4, early_stopping=True, max_new_tokens=2 * lengths[rows[-1]])
        found.update(zip(rows, tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True))
    translations = [found[row] for row in range(len(texts))]
else:
    sys.modules["torch"] = sys.modules["transformers"] = (
        None  # only its converter needs them, and they are slow to load
    )
    import ctranslate2
    import sentencepiece

    spm = sentencepiece.SentencePieceProcessor(f"{sys.argv[3]}/spiece.model")
    translator = ctranslate2.Translator(sys.argv[3], compute_type=engine, intra_threads=threads)
    pieces = [[*names, "</s>"] for names in spm.encode(texts, out_type=str)]
    results = translator.translate_batch(pieces, beam_size=4, max_batch_size=32)  # it sorts them itself
    translations = [spm.decode([name for name in one.hypotheses[0] if name != "<unk>"]) for one in results]

print(*translations, sep="\n")

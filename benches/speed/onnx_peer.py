"""Embeds the lines of a file with onnxruntime, and prints how many seconds that took.

Usage: onnx_peer.py FOLDER FILE THREADS. Starting Python and loading the model are not counted.
"""

import sys
import time
from importlib import import_module
from pathlib import Path

# Only this benchmark needs these, so they are not there for the type checker.
numpy, onnxruntime, tokenizers = map(import_module, ["numpy", "onnxruntime", "tokenizers"])

BATCH = 32


def main(folder: Path, texts: list[str], threads: int) -> None:
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(folder / "model_quantized.onnx", options)

    started = time.perf_counter()
    # Sorted by length, a batch needs hardly any padding.
    rows = sorted((encoding.ids for encoding in tokenizer.encode_batch(texts)), key=len)
    for first in range(0, len(rows), BATCH):
        batch = rows[first : first + BATCH]
        ids = numpy.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch])
        mask = numpy.minimum(ids, 1)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
        (session.run(None, inputs)[0] * mask[..., None].astype("float32")).sum(axis=1)
    print(time.perf_counter() - started)


main(Path(sys.argv[1]), Path(sys.argv[2]).read_text().splitlines(), int(sys.argv[3]))

"""Prints what onnxruntime and Hugging Face's tokeniser make of sample texts, as JSON lines.

Usage: reference.py FOLDER, where FOLDER holds model_quantized.onnx and vocab.txt.
"""

import json
import sys
from pathlib import Path

import numpy
import onnxruntime  # type: ignore[import-untyped]
from tokenizers import BertWordPieceTokenizer  # type: ignore[import-untyped]


def main() -> None:
    folder = Path(sys.argv[1])
    tokenizer = BertWordPieceTokenizer(str(folder / "vocab.txt"))
    tokenizer.enable_truncation(256)
    session = onnxruntime.InferenceSession(folder / "model_quantized.onnx")
    samples = json.loads(Path(__file__).with_name("samples.json").read_text("utf-8"))
    for kind, texts in samples.items():
        # The last text of each kind is long enough to be cut.
        for text in [*texts, "\n".join(texts * 2)]:
            tokens = tokenizer.encode(text).ids
            ids = numpy.array([tokens], dtype=numpy.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": numpy.ones_like(ids),
                "token_type_ids": numpy.zeros_like(ids),
            }
            vector = session.run(None, inputs)[0][0].mean(axis=0).tolist()
            record = {"kind": kind, "text": text, "tokens": tokens, "vector": vector}
            print(json.dumps(record))


if __name__ == "__main__":
    main()

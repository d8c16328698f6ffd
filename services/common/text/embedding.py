"""Texts as unit vectors, from a sentence-embedding model that runs on the CPU."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from services.common.errors import UnavailableError
from services.common.settings import DEFAULT_MODEL

WEIGHTS = "onnx/model_quantized.onnx"
TOKENIZER = "tokenizer.json"

# Time grows with length. A headline with its standfirst nearly always fits whole, and a text that does not has
# said what it is about well before the limit.
MAX_TOKENS = 64
OPENING_TOKENS = 44
MAX_CHARACTERS = 16 * MAX_TOKENS

Vectors = NDArray[np.float32]

# Both libraries report usage to their makers unless told otherwise before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


class ModelUnavailableError(UnavailableError):
    """The embedding model could not be fetched or read; the message is one sentence for the operator."""


class Embedder:
    """Safe to share between threads. It uses one core a call and releases the GIL meanwhile."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        import onnxruntime
        import tokenizers

        weights, tokenizer = model_files(model)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        try:
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._tokenizer = tokenizers.Tokenizer.from_file(tokenizer).compile()
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ModelUnavailableError(
                f"The embedding model in {tokenizer.parent} cannot be read: replace or delete that folder."
            ) from error
        self._opening = tokenizers.Truncation(OPENING_TOKENS)
        self._inputs = [declared.name for declared in self._session.get_inputs()]
        self.model = model
        self.dimensions = len(self._vector(""))

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text, so that a dot product is a cosine."""
        vectors = np.empty((len(texts), self.dimensions), dtype=np.float32)
        # One text a run: a quantised model scales by the whole batch, so batch mates would change a text's
        # vector, and batches are no faster on a CPU.
        for row, text in enumerate(texts):
            vectors[row] = self._vector(text)
        return vectors

    def _vector(self, text: str) -> Vectors:
        # JSON can carry half of a surrogate pair, which the tokenizer refuses.
        text = text[:MAX_CHARACTERS].encode(errors="ignore").decode()
        encoding = self._tokenizer.encode(text, padding=None, truncation=None)
        if len(encoding) > MAX_TOKENS:
            encoding = self._tokenizer.encode(text, padding=None, truncation=self._opening)
        ids = np.array([encoding.ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        mean: Vectors = tokens.mean(axis=0)
        return mean / np.linalg.norm(mean)


@cache
def load_embedder(model: str = DEFAULT_MODEL) -> Embedder:
    """The process's one copy of a model, about 80 MB for the default."""
    return Embedder(model)


def pack_embedding(vector: Vectors) -> bytes:
    """As it is stored, and sent between services."""
    return vector.astype("<f2").tobytes()


def unpack_embedding(embedding: bytes) -> Vectors:
    return np.frombuffer(embedding, "<f2").astype(np.float32)


def article_text(title: str, summary: str | None = None, body: str | None = None) -> str:
    """What stands for an article when it is embedded: its headline and its opening."""
    opening = (summary or body or "")[:MAX_CHARACTERS]
    return f"{title}. {opening}" if opening else title


def model_files(model: str = DEFAULT_MODEL) -> tuple[Path, Path]:
    """The weights and tokenizer of a folder or a Hugging Face repository, which is downloaded once."""
    return _model_file(model, WEIGHTS), _model_file(model, TOKENIZER)


def _model_file(model: str, name: str) -> Path:
    folder = Path(model).expanduser()
    if folder.is_absolute() or folder.is_dir():
        if not (folder / name).is_file():
            raise ModelUnavailableError(f"The embedding model's folder {folder} has no {name}.")
        return folder / name

    import huggingface_hub

    try:
        cached = huggingface_hub.try_to_load_from_cache(model, name)
        return Path(cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(model, name))
    except Exception as error:  # the hub's client lets its transport's errors through
        raise ModelUnavailableError(
            f"Could not download {name} of the embedding model {model} from Hugging Face: check the name and the "
            "network, or set BROADSHEET_EMBEDDING_MODEL to a folder that holds the model."
        ) from error

"""A multilingual sentence encoder, which sees meaning where the sounds differ."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from dhat_cli.errors import InputError, needs_extra
from dhat_cli.parallel import settings

FEW = 5  # the mean of so few vectors says more about them than about their language
USUAL_SPREAD = 0.1


def identify(name: str) -> str:
    """A folder by its full path, so that a map finds it from anywhere."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name


@cache
def load(name: str, revision: str | None = None) -> Any:
    """On a GPU where there is one. Weight files other than safetensors are pickles."""
    for weights in Path(name).rglob("pytorch_model.bin"):
        if not weights.with_name("model.safetensors").exists():
            raise InputError(f"{weights}: these weights are a pickle; save them as safetensors")
    with needs_extra("neural", "--encoder"):
        import transformers
        from sentence_transformers import SentenceTransformer
    transformers.logging.disable_progress_bar()
    try:
        return SentenceTransformer(
            name, revision=revision, trust_remote_code=False, model_kwargs={"use_safetensors": True}
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot load the encoder {name} ({str(error).splitlines()[0][:160]}); "
            "give a hub name or a folder, with safetensors weights"
        ) from error


def revision_of(model: Any) -> str | None:
    """The commit that a model from the hub was loaded at. A folder has none."""
    return model.model_card_data.base_model_revision


def encode(model: Any, texts: Sequence[str]) -> np.ndarray:
    import torch

    torch.set_num_threads(settings.jobs)
    return model.encode(
        list(texts), batch_size=64, normalize_embeddings=True, show_progress_bar=settings.progress
    )


def meanings(model: Any, left: Sequence[str], right: Sequence[str]) -> list[np.ndarray]:
    """Vectors whose products are in standard deviations of unrelated pairs, whatever the model.

    Taking away each side's mean takes away its language.
    """
    sides = [encode(model, texts) for texts in (left, right)]
    sides = [unit(side - side.sum(0) / (len(side) + FEW)) for side in sides]
    products = np.einsum("ad,bd->ab", *(side[:: 1 + len(side) // 500] for side in sides))
    variance = ((products**2).sum() + 100 * USUAL_SPREAD**2) / (products.size + 100)
    return [side / np.float32(variance**0.25) for side in sides]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)

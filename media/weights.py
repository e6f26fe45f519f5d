"""Where the OCR weights come from."""

from pathlib import Path

from ..schemas.errors import UsageError

MODELS = {"det": "PP-OCRv6_small_det", "rec": "PP-OCRv6_small_rec"}
FILES = ("inference.onnx", "inference.yml")


class OcrUnavailable(UsageError):
    """The weights cannot be had. The message holds the remedy."""


def weights(part: str, model_dir: str | None) -> Path:
    """The folder of the `det` or `rec` model, which is downloaded once if `model_dir` is unset."""
    repository = f"PaddlePaddle/{MODELS[part]}_onnx"
    remedy = (
        "Point ocr.model_dir at a folder with det/ and rec/ (docs/filters.md says how to fill one), "
        "or set filter.reject_subtitles=false."
    )
    if model_dir is not None:
        folder = Path(model_dir).expanduser() / part
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            raise OcrUnavailable(f"There is no {folder / missing[0]}. {remedy}")
        return folder

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = [try_to_load_from_cache(repository, name) for name in FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    try:
        paths = [hf_hub_download(repository, name) for name in FILES]
    except Exception as error:  # The hub's client lets its transport's errors through.
        cause = f"{repository} could not be fetched from the Hugging Face hub ({type(error).__name__})."
        raise OcrUnavailable(f"{cause} {remedy}") from None
    return Path(paths[0]).parent

"""What this machine's processors can do."""

from functools import cache
from pathlib import Path

from phrasemill.errors import PhrasemillError


def check_device(device: str, setting: str) -> None:
    if device == "cpu":
        return
    import torch

    if int(device.partition(":")[2] or 0) >= torch.cuda.device_count():
        cause = f"it is {device}, but PyTorch sees {torch.cuda.device_count()} CUDA devices"
        raise PhrasemillError(setting, cause, "set it to cpu, or install a CUDA build of PyTorch")


@cache
def _processor() -> str:
    """PyTorch and Numba could tell, but a worker with nothing to do should not wait for them to load."""
    described = Path("/proc/cpuinfo")
    return described.read_text(encoding="utf-8") if described.exists() else ""


def has_bfloat16() -> bool:
    return "avx512_bf16" in _processor()


def offers_int8(device: str) -> bool:
    """Whether the span model's integer kernels have vector instructions here."""
    return device == "cpu" and "avx2" in _processor()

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
def has_bfloat16() -> bool:
    """PyTorch could tell, but a worker with nothing to parse should not wait for it to load."""
    described = Path("/proc/cpuinfo")
    return described.exists() and "avx512_bf16" in described.read_text(encoding="utf-8")

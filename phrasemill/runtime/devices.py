"""Whether a `device` setting can be honoured."""

from phrasemill.errors import PhrasemillError


def check_device(device: str, setting: str) -> None:
    if device == "cpu":
        return
    import torch

    if int(device.partition(":")[2] or 0) >= torch.cuda.device_count():
        cause = f"it is {device}, but PyTorch sees {torch.cuda.device_count()} CUDA devices"
        raise PhrasemillError(setting, cause, "set it to cpu, or install a CUDA build of PyTorch")

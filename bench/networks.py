"""The networks that are measured, and the size at which each runs."""

from dataclasses import dataclass
from typing import NamedTuple


class Size(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


@dataclass(frozen=True)
class Network:
    size: Size
    file: str = ""  # In the folder of --models. Empty for those that make_models.py writes.
    pictures: int = 1  # How many RGB pictures it takes. 0 for a classifier, which takes and gives float32 tensors.
    resizable: bool = True


NETWORKS = {
    "style": Network(Size(1920, 1080)),
    "upscale": Network(Size(1920, 1080)),
    "denoise": Network(Size(1920, 1088)),
    "light": Network(Size(3840, 2160)),
    "realesr-animevideov3": Network(Size(1920, 1080), "realesr-animevideov3.onnx"),
    "oidn-fp16": Network(Size(1920, 1088), "oidn-fp16/rt_hdr_alb_nrm.onnx", pictures=3),
    "fns-candy": Network(Size(720, 720), "fns-candy.onnx", resizable=False),
    "dilated": Network(Size(1283, 721)),
    "separable": Network(Size(1283, 721)),
    "gated": Network(Size(1283, 721)),
    "resnet-50": Network(Size(224, 224), pictures=0, resizable=False),
}
# Every section runs on these; the rest show that the speed is general.
CORE_NETWORKS = "style", "upscale", "denoise", "light"
# architectures.py defines these.
ARCHITECTURES = (
    *("esrgan", "span", "realplksr", "cugan", "nafnet", "swinir-light", "rife", "lraspp", "depth-anything"),
    *("segformer", "vae-decoder", "next-token"),
    *("omnisr", "hat", "dat", "restormer", "scunet", "mosr", "drunet", "convnext", "efficientnet", "whisper-encoder"),
)
TINY_MODELS = "mnist-8.onnx", "mlagents-volleyball.onnx"

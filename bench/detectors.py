"""A YOLO-like detector with seeded weights, and the two usual ways of exporting its NonMaxSuppression.

Its result has a row for each box: two corners, the score and the class.
"""

from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import TensorProto

from inputs import photo_like
from make_models import Net
from networks import Size

CLASSES = 80
IOU = 0.45
PASSING = 0.1  # The share of the boxes that pass the score threshold.


def body(n: Net, side: int) -> tuple[str, str]:
    """Corners [1,boxes,4] and scores [1,classes,boxes], from strides of 8, 16 and 32: 8,400 boxes at 640x640."""
    whole = partial(n.const, dtype=np.int64)

    def layer(x: str, cin: int, cout: int, k: int = 3, stride: int = 1) -> str:
        x = n.conv(x, cin, cout, k, stride)
        return n.op("Mul", x, n.op("Sigmoid", x))

    def block(x: str, cin: int, cout: int, depth: int) -> str:
        half = cout // 2
        parts = [layer(x, cin, half, 1), layer(x, cin, half, 1)]
        for _ in range(depth):
            parts.append(n.op("Add", parts[-1], layer(layer(parts[-1], half, half), half, half)))
        return layer(n.op("Concat", *parts, axis=1), half * len(parts), cout, 1)

    x, levels = layer("input", 3, 32, 3, 2), []
    for width, depth in (64, 1), (128, 2), (256, 2), (512, 1):
        x = block(layer(x, width // 2, width, 3, 2), width, width, depth)
        levels.append(x)
    middle = block(n.op("Concat", n.enlarge(x, 2), levels[2], axis=1), 768, 256, 1)
    fine = block(n.op("Concat", n.enlarge(middle, 2), levels[1], axis=1), 384, 128, 1)

    corners, scores = [], []
    for x, width, stride in (fine, 128, 8), (middle, 256, 16), (levels[3], 512, 32):
        reach, logits = (
            n.op("Reshape", n.conv(layer(layer(x, width, 128), 128, 128), 128, count, 1), whole([1, count, -1]))
            for count in (4, CLASSES)
        )
        centres = (np.indices((side // stride,) * 2).reshape(2, -1)[[1, 0, 1, 0]] + 0.5) * stride
        extents = n.op("Mul", n.op("Sigmoid", reach), n.const(np.array([[-1], [-1], [1], [1]]) * 8 * stride))
        corners.append(n.op("Add", extents, n.const(centres)))
        scores.append(logits)
    boxes = n.op("Transpose", n.op("Concat", *corners, axis=2), perm=[0, 2, 1])
    return boxes, n.op("Sigmoid", n.op("Concat", *scores, axis=2))


def each_class(n: Net, boxes: str, scores: str, least: float) -> str:
    """As YOLO's end2end exports and SSD's."""
    whole = partial(n.const, dtype=np.int64)
    chosen = n.op("NonMaxSuppression", boxes, scores, whole([100]), n.const([IOU]), n.const([least]))
    corners = n.op("GatherND", boxes, n.op("Gather", chosen, whole([0, 2]), axis=1))
    score = n.op("Unsqueeze", n.op("GatherND", scores, chosen), whole([1]))
    label = n.op("Cast", n.op("Gather", chosen, whole([1]), axis=1), to=TensorProto.FLOAT)
    return n.op("Concat", corners, score, label, axis=1)


def best_class(n: Net, boxes: str, scores: str, least: float) -> str:
    """As PyTorch exports a mask and torchvision.ops.nms, with each class moved to a place of its own."""
    whole = partial(n.const, dtype=np.int64)
    table = n.op("Transpose", n.op("Squeeze", scores, whole([0])))
    best = n.op("ReduceMax", table, axes=[1])
    label = n.op("Cast", n.op("ArgMax", table, axis=1), to=TensorProto.FLOAT)
    places = n.op("Transpose", n.op("NonZero", n.op("Greater", n.op("Squeeze", best, whole([1])), n.const(least))))
    corners, best, label = (n.op("GatherND", x, places) for x in (n.op("Squeeze", boxes, whole([0])), best, label))
    apart = n.op("Unsqueeze", n.op("Add", corners, n.op("Mul", label, n.const(4096))), whole([0]))
    ranked = n.op("Reshape", best, whole([1, 1, -1]))
    chosen = n.op("NonMaxSuppression", apart, ranked, whole([np.iinfo(np.int64).max]), n.const([IOU]))
    kept = n.op("Slice", n.op("Gather", chosen, whole(2), axis=1), whole([0]), whole([300]))
    return n.op("Gather", n.op("Concat", corners, best, label, axis=1), kept)


def without_repeats(n: Net, boxes: str, scores: str, least: float) -> str:
    """Ends in an operator that `vulkan` lacks."""
    return n.op("Unique", each_class(n, boxes, scores, least), axis=0, sorted=0)


SPLIT = "split with the CPU"
TAILS = {"each class": each_class, "best class": best_class, SPLIT: without_repeats}


def write_detector(path: Path, tail: str, side: int) -> None:
    """Writes a picture for it too, as an .npy file of the same name. Untrained scores need a threshold to suit them."""
    picture = photo_like(Size(side, side), 7).transpose(2, 0, 1)[None].astype(np.float32, order="C") / 255
    np.save(path.with_suffix(".npy"), picture)
    bare, whole = Net(), Net()
    bare.input_shape = whole.input_shape = [1, 3, side, side]
    bare.output_shape, whole.output_shape = [1, CLASSES, "boxes"], ["boxes", 6]
    body(bare, side)
    bare.save(path)
    scores = onnxruntime.InferenceSession(path).run(None, {"input": picture})[0]
    TAILS[tail](whole, *body(whole, side), float(np.quantile(scores.max(1), 1 - PASSING)))
    whole.save(path)

"""Changes to a model that a peer or the reference needs. Each edits its argument and returns it."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from networks import Size

FLOATS = TensorProto.FLOAT, TensorProto.FLOAT16
NEAREST: dict[str, Any] = {"mode": "nearest", "coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}


def with_floats(model: onnx.ModelProto, dtype: type, free_sizes: bool = False) -> onnx.ModelProto:
    """Weights, inputs and outputs in float32 or float16."""
    graph = model.graph
    scales = {node.input[2] for node in graph.node if node.op_type == "Resize"}
    for weight in graph.initializer:
        if weight.data_type in FLOATS and weight.name not in scales:
            weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight).astype(dtype), weight.name))
    weights = {weight.name for weight in graph.initializer}
    for value in (*graph.input, *graph.output):
        if value.name not in weights:
            value.type.tensor_type.elem_type = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
            if free_sizes:
                value.type.tensor_type.ClearField("shape")
    del graph.value_info[:]
    return model


def with_size(model: onnx.ModelProto, size: Size) -> onnx.ModelProto:
    """For a network of make_models.py, as is `between_thumbnails`."""
    axes = model.graph.input[0].type.tensor_type.shape.dim
    axes[2].dim_value, axes[3].dim_value = size.height, size.width
    return model


def between_thumbnails(model: onnx.ModelProto, factor: int) -> onnx.ModelProto:
    """Enlarges a small input by that factor first, and keeps every factor-th pixel of the result.

    Next to nothing then crosses the bus, so a call takes the GPU's time. The two passes stand in for inframe's
    conversions from and to pixels.
    """
    graph = model.graph
    graph.initializer.append(numpy_helper.from_array(np.array([1, 1, factor, factor], np.float32), "factor"))
    graph.node.insert(0, helper.make_node("Resize", ["small", "", "factor"], ["input"], **NEAREST))
    graph.node.append(helper.make_node("MaxPool", ["output"], ["kept"], kernel_shape=[1, 1], strides=[factor] * 2))
    graph.input[0].name, graph.output[0].name = "small", "kept"
    return model

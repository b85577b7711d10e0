#pragma once

// The functions that the operator table names, by the file that holds them. operators.hpp gives their contracts.

#include "graph/operators.hpp"

namespace inframe::graph::rules {

// elementwise.cpp
ValueId resolve_elementwise(const OnnxNode& node);
ValueId resolve_variadic(const OnnxNode& node);
ValueId resolve_prelu(const OnnxNode& node);
ValueId resolve_gelu(const OnnxNode& node);
ValueId resolve_bit_shift(const OnnxNode& node);
ValueId resolve_is_inf(const OnnxNode& node);
ValueId resolve_cast(const OnnxNode& node);
ValueId resolve_cast_like(const OnnxNode& node);
ValueId resolve_clip(const OnnxNode& node);
ValueId resolve_sum(const OnnxNode& node);
ValueId resolve_mean(const OnnxNode& node);
ValueId resolve_affine(const OnnxNode& node);
ValueId resolve_image_scaler(const OnnxNode& node);
std::string refuse_cast(const Attributes& attributes);
TensorSpec elementwise_shape(const Operands& operands);
TensorSpec cast_shape(const Operands& operands);
Tensor evaluate_elementwise(const HostOperands& operands);
Tensor evaluate_cast(const HostOperands& operands);
std::optional<ValueId> drop_if_same_spec(Graph& graph, Node& node, const TensorSpec& result);

// constants.cpp
ValueId resolve_identity(const OnnxNode& node);
ValueId resolve_dropout(const OnnxNode& node);
ValueId resolve_constant(const OnnxNode& node);
ValueId resolve_constant_of_shape(const OnnxNode& node);
ValueId resolve_range(const OnnxNode& node);
ValueId resolve_shape(const OnnxNode& node);
ValueId resolve_size(const OnnxNode& node);
std::string refuse_constant(const Attributes& attributes);

// reshaping.cpp
ValueId resolve_reshape(const OnnxNode& node);
ValueId resolve_flatten(const OnnxNode& node);
ValueId resolve_squeeze(const OnnxNode& node);
ValueId resolve_unsqueeze(const OnnxNode& node);
ValueId resolve_transpose(const OnnxNode& node);
ValueId resolve_depth_to_space(const OnnxNode& node);
ValueId resolve_space_to_depth(const OnnxNode& node);
ValueId resolve_expand(const OnnxNode& node);
ValueId resolve_tile(const OnnxNode& node);
TensorSpec reshape_shape(const Operands& operands);
TensorSpec transpose_shape(const Operands& operands);
TensorSpec expand_shape(const Operands& operands);
Tensor evaluate_reshape(const HostOperands& operands);
Tensor evaluate_transpose(const HostOperands& operands);
Tensor evaluate_expand(const HostOperands& operands);
std::optional<ValueId> simplify_reshape(Graph& graph, Node& node, const TensorSpec& result);
std::optional<ValueId> simplify_transpose(Graph& graph, Node& node, const TensorSpec& result);

// slicing.cpp
ValueId resolve_slice(const OnnxNode& node);
ValueId resolve_split(const OnnxNode& node);
ValueId resolve_crop(const OnnxNode& node);
ValueId resolve_gather(const OnnxNode& node);
TensorSpec slice_shape(const Operands& operands);
TensorSpec gather_shape(const Operands& operands);
Tensor evaluate_slice(const HostOperands& operands);
Tensor evaluate_gather(const HostOperands& operands);
std::optional<ValueId> simplify_slice(Graph& graph, Node& node, const TensorSpec& result);

// joining.cpp
ValueId resolve_pad(const OnnxNode& node);
ValueId resolve_concat(const OnnxNode& node);
TensorSpec pad_shape(const Operands& operands);
TensorSpec concat_shape(const Operands& operands);
Tensor evaluate_pad(const HostOperands& operands);
Tensor evaluate_concat(const HostOperands& operands);
std::optional<ValueId> simplify_pad(Graph& graph, Node& node, const TensorSpec& result);
std::optional<ValueId> simplify_concat(Graph& graph, Node& node, const TensorSpec& result);

// resizing.cpp
ValueId resolve_resize(const OnnxNode& node);
ValueId resolve_upsample(const OnnxNode& node);
TensorSpec resize_shape(const Operands& operands);
std::optional<ValueId> simplify_resize(Graph& graph, Node& node, const TensorSpec& result);

// windows.cpp
ValueId resolve_conv(const OnnxNode& node);
ValueId resolve_conv_transpose(const OnnxNode& node);
ValueId resolve_max_pool(const OnnxNode& node);
ValueId resolve_average_pool(const OnnxNode& node);
TensorSpec conv_shape(const Operands& operands);
TensorSpec conv_transpose_shape(const Operands& operands);
TensorSpec pool_shape(const Operands& operands);

// matrices.cpp
ValueId resolve_matmul(const OnnxNode& node);
ValueId resolve_gemm(const OnnxNode& node);
TensorSpec matmul_shape(const Operands& operands);
std::optional<ValueId> simplify_matmul(Graph& graph, Node& node, const TensorSpec& result);

// reductions.cpp
ValueId resolve_reduce(const OnnxNode& node);
ValueId resolve_reduce_sum_square(const OnnxNode& node);
ValueId resolve_reduce_l1(const OnnxNode& node);
ValueId resolve_reduce_l2(const OnnxNode& node);
ValueId resolve_reduce_log_sum(const OnnxNode& node);
ValueId resolve_reduce_log_sum_exp(const OnnxNode& node);
ValueId resolve_global_average_pool(const OnnxNode& node);
ValueId resolve_global_max_pool(const OnnxNode& node);
TensorSpec reduce_shape(const Operands& operands);
Tensor evaluate_reduce_sum(const HostOperands& operands);
Tensor evaluate_reduce_mean(const HostOperands& operands);
Tensor evaluate_reduce_max(const HostOperands& operands);
Tensor evaluate_reduce_min(const HostOperands& operands);
Tensor evaluate_reduce_prod(const HostOperands& operands);
std::optional<ValueId> simplify_reduce(Graph& graph, Node& node, const TensorSpec& result);

// normalization.cpp
ValueId resolve_softmax(const OnnxNode& node);
ValueId resolve_log_softmax(const OnnxNode& node);
ValueId resolve_instance_normalization(const OnnxNode& node);
ValueId resolve_batch_normalization(const OnnxNode& node);
ValueId resolve_layer_normalization(const OnnxNode& node);
ValueId resolve_group_normalization(const OnnxNode& node);
std::string refuse_batch_normalization(const Attributes& attributes);
TensorSpec instance_normalization_shape(const Operands& operands);

}  // namespace inframe::graph::rules

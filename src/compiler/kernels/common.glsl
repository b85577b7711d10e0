// What every shader starts with. The compiler has defined the macros in capitals, and a name for each parameter.

#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_null_initializer : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#if HAS_INT64
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#endif
#if HAS_FLOAT16
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#endif
#if HAS_MATRICES
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
#endif
#if OVERLAPS
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
#endif
#if SPLITS_OPERANDS && !SOFTWARE
#extension GL_EXT_bfloat16 : require
#endif
#if CAN_ROUND_TO_EVEN
// RoundingModeRTE for 16 bits. Without it, some drivers round toward zero.
#extension GL_EXT_spirv_intrinsics : require
#if ROUNDS_ALL_ALIKE
spirv_execution_mode(capabilities = [4467], 4462, 32);  // spirv.cpp adds it for 16.
#else
spirv_execution_mode(capabilities = [4467], 4462, 16);
#endif
#endif

layout(local_size_x = THREADS) in;

#define EACH_LANE(count) [[unroll]] for (int lane = 0; lane < (count); lane++)

// A loop whose body holds a whole load or store, or works on matrices. A software GPU takes far too long to compile
// many copies.
#if SOFTWARE
#define LONG_LOOP [[dont_unroll]]
#else
#define LONG_LOOP [[unroll]]
#endif

// Keeps a compiler from starting the loads after it early, and so holding their registers.
#define order_instructions() controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, 0, 0)

#define shared_subgroup_barrier() \
  controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease)

#include "memory.glsl"
#include "indices.glsl"
#include "arithmetic.glsl"

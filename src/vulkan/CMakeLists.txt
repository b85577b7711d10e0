add_subdirectory(compiler)
add_subdirectory(device)
add_subdirectory(kernels)

target_sources(inframe PRIVATE
  compiler/arena.cpp compiler/barriers.cpp tuner.cpp vulkan_device.cpp vulkan_executable.cpp vulkan_runtime.cpp
  weight_order.cpp)

add_subdirectory(compiler)
add_subdirectory(device)
add_subdirectory(kernels)

#pragma once

// NumPy's .npy files.

#include <filesystem>

#include "inframe/tensor.hpp"
#include "staged_file.hpp"

namespace inframe::cli {

/// Reads either byte order, and C or Fortran order. The type is never converted.
[[nodiscard]] Tensor read_npy(const std::filesystem::path& path);

void write_npy(const Tensor& tensor, StagedFile& file);

}  // namespace inframe::cli

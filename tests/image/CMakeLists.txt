inframe_add_tests(image
  convention_test.cpp corpus_test.cpp fake_gpu.cpp fit_test.cpp fixtures.cpp overlap_test.cpp rows_test.cpp
  stream_test.cpp vulkan_test.cpp)

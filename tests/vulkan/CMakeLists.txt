inframe_add_tests(plan plan_test.cpp)
inframe_add_tests(vulkan
  device_test.cpp driver.cpp executable_test.cpp fixture.cpp model_test.cpp queue_test.cpp shader_test.cpp)

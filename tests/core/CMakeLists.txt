inframe_add_tests(core tensor_test.cpp)

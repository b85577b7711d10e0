inframe_add_tests(plan plan_test.cpp)

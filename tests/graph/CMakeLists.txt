inframe_add_tests(graph
  constant_test.cpp corpus_test.cpp evaluation_test.cpp graph_test.cpp import_test.cpp operator_table_test.cpp
  shapes_test.cpp specialize_test.cpp)

# The import tests write files that ModelBuilder cannot.
find_package(ONNX CONFIG REQUIRED)
target_link_libraries(graph_tests PRIVATE ONNX::onnx_proto protobuf::libprotobuf)

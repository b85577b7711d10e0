find_package(ONNX CONFIG REQUIRED)
target_link_libraries(inframe PRIVATE ONNX::onnx_proto protobuf::libprotobuf)

target_sources(inframe PRIVATE attributes.cpp constant.cpp model.cpp model_builder.cpp node_order.cpp onnx_import.cpp)

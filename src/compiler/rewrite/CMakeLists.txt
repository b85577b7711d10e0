inframe_sources(channels.cpp heads.cpp recognize.cpp rewrite.cpp strided_view.cpp)

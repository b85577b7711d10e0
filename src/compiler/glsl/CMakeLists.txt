inframe_sources(access.cpp awaits.cpp expressions.cpp indices.cpp loads.cpp
  loads_of_pieces.cpp loads_of_sums.cpp shader.cpp stores.cpp walk.cpp)

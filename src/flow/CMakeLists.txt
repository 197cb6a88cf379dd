spvrt_mlir_library(flow
  SOURCES Flatten.cpp Rejoin.cpp
  PUBLIC spvrt_cfg spvrt_dialect)

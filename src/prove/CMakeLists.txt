spvrt_library(prove FOLDERS graph execute interface proof PUBLIC spvrt_model)
# Apart, so that the runner needs no solver.
spvrt_library(solve FOLDERS solve PUBLIC spvrt_prove PRIVATE spvrt::z3)
target_include_directories(spvrt_solve SYSTEM PRIVATE ${SPVRT_Z3_INCLUDE_DIR})

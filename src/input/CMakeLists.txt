spvrt_library(input SOURCES Input.cpp PUBLIC spvrt_glsl spvrt_validate PRIVATE spvrt_explain spvrt_translate)

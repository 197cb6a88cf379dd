spvrt_library(glsl
  FOLDERS . cross prepare
  PUBLIC spvrt_tools
  PRIVATE
    glslang::glslang glslang::SPIRV glslang::glslang-default-resource-limits
    spirv-cross-glsl SPIRV-Tools spvrt_edit spvrt_model)

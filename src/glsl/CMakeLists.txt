spvrt_library(glsl
  FOLDERS . prepare
  PUBLIC spvrt_tools
  PRIVATE
    glslang::glslang glslang::SPIRV glslang::glslang-default-resource-limits
    spirv-cross-glsl SPIRV-Tools spvrt_edit)

# The capabilities that the linked SPIRV-Cross has heard of, from its own copy of the enumerants.
get_target_property(crossIncludeDirs spirv-cross-core INTERFACE_INCLUDE_DIRECTORIES)
find_file(SPVRT_CROSS_ENUMS spirv.hpp PATHS ${crossIncludeDirs} NO_DEFAULT_PATH REQUIRED)
file(STRINGS ${SPVRT_CROSS_ENUMS} capabilities REGEX "^ +Capability[A-Za-z0-9_]+ = [0-9]+,")
list(TRANSFORM capabilities REPLACE ".* = " "")
list(JOIN capabilities "" capabilities)
set_property(SOURCE Emit.cpp PROPERTY COMPILE_DEFINITIONS SPVRT_CROSS_CAPABILITIES=${capabilities})

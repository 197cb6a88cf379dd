spvrt_library(glsl
  SOURCES
    Compile.cpp Dialect.cpp Includer.cpp Source.cpp Stage.cpp
    Cross.cpp Emit.cpp Versions.cpp
    prepare/Branches.cpp prepare/Editor.cpp prepare/Extensions.cpp prepare/Floats.cpp
    prepare/Modes.cpp prepare/Names.cpp prepare/Prepare.cpp prepare/Unreachable.cpp
  PUBLIC spvrt_validate
  PRIVATE
    glslang::glslang glslang::SPIRV glslang::glslang-default-resource-limits
    spirv-cross-glsl SPIRV-Tools spvrt_binary)

# The capabilities that the linked SPIRV-Cross has heard of, from its own copy of the enumerants.
get_target_property(crossIncludeDirs spirv-cross-core INTERFACE_INCLUDE_DIRECTORIES)
find_file(SPVRT_CROSS_ENUMS spirv.hpp PATHS ${crossIncludeDirs} NO_DEFAULT_PATH REQUIRED)
file(STRINGS ${SPVRT_CROSS_ENUMS} capabilities REGEX "^ +Capability[A-Za-z0-9_]+ = [0-9]+,")
list(TRANSFORM capabilities REPLACE ".* = " "")
list(JOIN capabilities "" capabilities)
set_property(SOURCE Emit.cpp PROPERTY COMPILE_DEFINITIONS SPVRT_CROSS_CAPABILITIES=${capabilities})

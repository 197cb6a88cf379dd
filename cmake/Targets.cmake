# How the project's libraries and programs are declared.

function(spvrt_configure target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections
    $<$<BOOL:${SPVRT_WERROR}>:-Werror>
    # Keeps precompiled headers reproducible, which ccache needs.
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

# spvrt_library(NAME [FOLDERS ...] [SOURCES ...] [PUBLIC ...] [PRIVATE ...]) defines the target
# spvrt_NAME, from SOURCES and the .cpp files that lie directly in FOLDERS.
function(spvrt_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;SOURCES;PUBLIC;PRIVATE")
  foreach(folder IN LISTS arg_FOLDERS)
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    cmake_path(APPEND folder *.cpp OUTPUT_VARIABLE pattern)
    file(GLOB found CONFIGURE_DEPENDS ${pattern})
    list(APPEND arg_SOURCES ${found})
  endforeach()
  add_library(spvrt_${name} STATIC ${arg_SOURCES})
  target_include_directories(spvrt_${name}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
    PRIVATE ${PROJECT_BINARY_DIR}/src)
  target_compile_features(spvrt_${name} PUBLIC cxx_std_20)
  target_link_libraries(spvrt_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  spvrt_configure(spvrt_${name})
endfunction()

# spvrt_program(NAME SOURCES ... [PRIVATE ...]) defines a program in the build's bin folder.
function(spvrt_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PRIVATE")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_PRIVATE})
  target_link_options(${name} PRIVATE LINKER:--gc-sections LINKER:--as-needed)
  spvrt_configure(${name})
  set_property(GLOBAL APPEND PROPERTY SPVRT_PROGRAMS ${name})
endfunction()

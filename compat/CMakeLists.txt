# Keeps the include paths and CMake targets of the first release working. Nothing else in the
# project uses this folder.

# A header that only moved is a line of moved.txt. include/ has those that also lost a name.
set(forwarders ${CMAKE_CURRENT_BINARY_DIR}/include)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS moved.txt)
file(STRINGS moved.txt moves)
foreach(move IN LISTS moves)
  string(REGEX MATCH "(.*) (.*)" move ${move})
  file(CONFIGURE OUTPUT ${forwarders}/${CMAKE_MATCH_1} CONTENT "#include \"${CMAKE_MATCH_2}\"\n")
endforeach()
set(folders ${CMAKE_CURRENT_SOURCE_DIR}/include ${forwarders})
set(SPVRT_FORWARDERS ${folders} PARENT_SCOPE)
list(TRANSFORM folders REPLACE ".+" "$<BUILD_INTERFACE:\\0>")

function(spvrt_former_target name)
  add_library(spvrt_${name} INTERFACE)
  target_link_libraries(spvrt_${name} INTERFACE ${ARGN})
  target_include_directories(spvrt_${name} INTERFACE ${folders})
endfunction()

spvrt_former_target(command spvrt_support)
spvrt_former_target(validate spvrt_tools)
spvrt_former_target(flow spvrt_flatten)
spvrt_former_target(run spvrt_bundle spvrt_judge spvrt_report)
spvrt_former_target(pipeline spvrt_check spvrt_run)

# A project that builds this one gets the forwarders with every target, as from an installed copy.
if(NOT PROJECT_IS_TOP_LEVEL)
  target_include_directories(spvrt_support INTERFACE ${folders})
endif()

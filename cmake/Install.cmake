# Installs the programs, the libraries with the public headers and a CMake config, and sets up CPack.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Lists the targets that `folder` and its subfolders define.
function(spvrt_targets_in folder result)
  get_directory_property(found DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    spvrt_targets_in(${subfolder} below)
    list(APPEND found ${below})
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

spvrt_targets_in(${PROJECT_SOURCE_DIR}/tools programs)
list(REMOVE_ITEM programs spvrt_commands)
set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
# `capture` finds its layer by this path from its own folder.
set(layerDir ${CMAKE_INSTALL_BINDIR}/../lib/spv-roundtrip)
cmake_path(NORMAL_PATH layerDir)
install(TARGETS ${programs} LIBRARY DESTINATION ${layerDir})
install(FILES ${PROJECT_BINARY_DIR}/lib/spv-roundtrip/spv-roundtrip-layer.json DESTINATION ${layerDir})

spvrt_targets_in(${PROJECT_SOURCE_DIR}/src libraries)
foreach(library IN LISTS libraries ITEMS spvrt_mlir_headers)
  string(REPLACE spvrt_ "" name ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
  add_library(spvrt::${name} ALIAS ${library})
endforeach()
install(TARGETS ${libraries} spvrt_mlir_headers EXPORT spvrt
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/spvrt TYPE INCLUDE)

# The component `manual` is also what tools/package.py puts beside the programs.
install(FILES README.md CHANGELOG.md TYPE DOC COMPONENT manual)
install(DIRECTORY docs TYPE DOC COMPONENT manual)
# The shaders of `spv-roundtrip qualify`. The build tree links to them from the same place.
set(ownNames gallery kinds pairs kernels hazards)
set(ownFolders
  shaders test/run/Inputs/kinds test/run/Inputs/pairs tools/bench/kernels test/run/gpu/Inputs/device)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/spv-roundtrip)
foreach(name folder IN ZIP_LISTS ownNames ownFolders)
  install(DIRECTORY ${folder}/ DESTINATION share/spv-roundtrip/${name} COMPONENT manual)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/spv-roundtrip/${name} SYMBOLIC)
endforeach()
set(generatedKinds man bash zsh fish)
set(generatedFiles
  ${CMAKE_INSTALL_MANDIR}/man1/spv-roundtrip.1
  ${CMAKE_INSTALL_DATADIR}/bash-completion/completions/spv-roundtrip
  ${CMAKE_INSTALL_DATADIR}/zsh/site-functions/_spv-roundtrip
  ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d/spv-roundtrip.fish)
foreach(kind file IN ZIP_LISTS generatedKinds generatedFiles)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file FILENAME name)
  set(made ${PROJECT_BINARY_DIR}/generated.${kind})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:spv-roundtrip>\" --generate ${kind}
    OUTPUT_FILE \"${made}\" COMMAND_ERROR_IS_FATAL ANY)" COMPONENT manual)
  install(FILES ${made} DESTINATION ${folder} RENAME ${name} COMPONENT manual)
endforeach()

set(configDir ${CMAKE_INSTALL_LIBDIR}/cmake/spv-roundtrip)
file(RELATIVE_PATH runnerFromConfig /${configDir} /${CMAKE_INSTALL_BINDIR}/spv-roundtrip-runner)
configure_file(cmake/Config.cmake.in spv-roundtrip-config.cmake @ONLY)
write_basic_package_version_file(spv-roundtrip-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT spvrt NAMESPACE spvrt:: FILE Targets.cmake DESTINATION ${configDir})
install(FILES
  ${PROJECT_BINARY_DIR}/spv-roundtrip-config.cmake
  ${PROJECT_BINARY_DIR}/spv-roundtrip-config-version.cmake
  third_party/cmake/StaticMLIR.cmake
  DESTINATION ${configDir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()

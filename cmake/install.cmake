# What `cmake --install` and `cpack` give. docs/installing.md lists it.
include(CMakePackageConfigHelpers)

install(TARGETS tileproof tileproof_plugin EXPORT tileproof)
get_property(libraries GLOBAL PROPERTY TILEPROOF_LIBRARIES)
# Only the binary reads ONNX, so other projects need no Protobuf.
list(REMOVE_ITEM libraries tileproof_onnx)
install(TARGETS ${libraries} EXPORT tileproof ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/tileproof)

install(DIRECTORY include/tileproof TYPE INCLUDE)
# These are a released interface: they may gain functions, and lose none. A change to a type raises kPluginVersion.
foreach(header ir/errors.h ir/machine.h ir/tensor.h ir/tile_program.h kernels/family.h kernels/steps.h)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES compiler/${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tileproof/compiler/${folder})
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tileproof)
install(EXPORT tileproof NAMESPACE tileproof:: FILE tileproof-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(tileproof-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/tileproof-config.cmake ${PROJECT_BINARY_DIR}/tileproof-config-version.cmake
  DESTINATION ${package_folder})

# Side by side as in a checkout, so that the links between them hold.
install(DIRECTORY corpus docs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/tileproof
  PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)
# The binary offers the module to the passes that it runs. The .pth file shows it to Debian's own Python too.
install(DIRECTORY python/tileproof DESTINATION ${CMAKE_INSTALL_DATADIR}/tileproof/python PATTERN __pycache__ EXCLUDE)
file(RELATIVE_PATH module_from_site
  ${CMAKE_INSTALL_PREFIX}/lib/python3/dist-packages ${CMAKE_INSTALL_FULL_DATADIR}/tileproof/python)
file(CONFIGURE OUTPUT tileproof.pth CONTENT "${module_from_site}\n")
install(FILES ${PROJECT_BINARY_DIR}/tileproof.pth DESTINATION lib/python3/dist-packages)
install(FILES CONTRIBUTING.md README.md LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/tileproof)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES cli/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME tileproof)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tileproof authors" CACHE STRING "The package's maintainer, as Name <address>")
set(CPACK_PACKAGE_DESCRIPTION
  "It tests, validates and proves its own passes and yours, and shrinks each\nfailure to a small program.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What tileproof-config.cmake looks for. dpkg-shlibdeps adds what the binary loads.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libfmt-dev, libhwy-dev, librapidcheck-dev, libz3-dev, pkg-config")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, cmake, g++, libgtest-dev, mlir-22-tools")
include(CPack)

if(TILEPROOF_TESTS)
  set(alike -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}")
  add_test(NAME Installed.ServesAnotherProjectFromWhereverItIsMoved
    COMMAND ${PROJECT_SOURCE_DIR}/cmake/tests/installed ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_DATADIR} ${alike})
  add_test(NAME Installed.RunsWhatUsersOfTheFirstReleaseHave
    COMMAND ${PROJECT_SOURCE_DIR}/cmake/tests/released ${PROJECT_BINARY_DIR} ${alike})
  set_tests_properties(Installed.ServesAnotherProjectFromWhereverItIsMoved Installed.RunsWhatUsersOfTheFirstReleaseHave
    PROPERTIES LABELS slow)
endif()

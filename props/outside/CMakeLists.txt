# What a plugin needs of the binary, and what is installed for it. The sources here belong to tileproof_props.
include(GNUInstallDirs)

target_link_libraries(tileproof_props PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(tileproof PROPERTIES ENABLE_EXPORTS ON)

install(TARGETS tileproof)
install(FILES ${PROJECT_SOURCE_DIR}/include/tileproof/plugin.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tileproof)
# These are a released interface: a change to one raises kPluginVersion.
foreach(header ir/errors.h ir/machine.h ir/tensor.h ir/tile_program.h kernels/family.h kernels/steps.h)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${PROJECT_SOURCE_DIR}/compiler/${header}
    DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tileproof/compiler/${folder})
endforeach()

tileproof_tests(outside SOURCES tests/outside_test.cpp LIBRARIES tileproof_compiler)
if(TILEPROOF_TESTS)
  target_compile_definitions(outside_tests PRIVATE TILEPROOF_BUILD_DIR="${PROJECT_BINARY_DIR}")
  add_dependencies(outside_tests tileproof)
endif()

# tileproof_unity(TARGET) compiles the sources that TARGET has so far in a few units, if TILEPROOF_UNITY is on. Most of
# the time of a file goes on headers and templates that its neighbours have too. units.py chooses the units.

if(TILEPROOF_UNITY)
  find_program(TILEPROOF_PYTHON python3)
  if(NOT TILEPROOF_PYTHON)
    message(WARNING "There is no python3, so each file is compiled by itself, which takes much longer.")
  endif()
endif()

function(tileproof_unity target)
  if(NOT TILEPROOF_UNITY OR NOT TILEPROOF_PYTHON)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/units.py)
  execute_process(COMMAND ${TILEPROOF_PYTHON} ${script} ${PROJECT_SOURCE_DIR} ${sources}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} OUTPUT_VARIABLE lines COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^([^\n]*)\n([^\n]*)" lines "${lines}")
  set(units ${CMAKE_MATCH_1})
  # An edit to any file that was read may bring a clash.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script} ${CMAKE_MATCH_2})
  foreach(source unit IN ZIP_LISTS sources units)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP part${unit})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # g++ takes each included source for a header, in which a private type would be a mistake.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# The target `tidy` runs clang-tidy on every C++ file that we compile. A file's check depends on its object file, so it
# is repeated only when the file, a header or an option has changed.

function(add_tidy_check target folder source)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${folder}/${source})
  string(MAKE_C_IDENTIFIER ${name} stamp)
  get_source_file_property(group ${folder}/${source} DIRECTORY ${folder} UNITY_GROUP)
  set(object "dir/(\\./)?(${source}|Unity/unity_${group}_cxx)")
  add_custom_command(
    OUTPUT tidy-stamps/${stamp}
    COMMAND clang-tidy --quiet -p ${tidy_commands} ${folder}/${source}
    COMMAND ${CMAKE_COMMAND} -E touch tidy-stamps/${stamp}
    DEPENDS "$<FILTER:$<TARGET_OBJECTS:${target}>,INCLUDE,${object}>" ${tidy_settings}
    COMMENT "Checking ${name}"
    VERBATIM)
  target_sources(tidy PRIVATE ${PROJECT_BINARY_DIR}/tidy-stamps/${stamp})
  add_dependencies(tidy ${target})
endfunction()

set(tidy_settings ${PROJECT_SOURCE_DIR}/.clang-tidy ${PROJECT_SOURCE_DIR}/tests/.clang-tidy)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tidy-stamps)
add_custom_target(tidy)

set(tidy_commands ${PROJECT_BINARY_DIR})
if(BURRO_UNITY)
  # clang-tidy needs a compile command for each file, so it gets those of a plain build, which is only configured.
  set(tidy_commands ${PROJECT_BINARY_DIR}/tidy-commands)
  add_custom_target(tidy-configure
    COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B ${tidy_commands} -G ${CMAKE_GENERATOR} --log-level=WARNING
            -DBURRO_UNITY=OFF -DBURRO_TESTS=${BURRO_TESTS} -DBURRO_WARNINGS_AS_ERRORS=${BURRO_WARNINGS_AS_ERRORS}
            -DCMAKE_BUILD_TYPE=${CMAKE_BUILD_TYPE} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
    VERBATIM)
  add_dependencies(tidy tidy-configure)
endif()
for_each_source(add_tidy_check ${PROJECT_SOURCE_DIR})

# The target `tidy` runs clang-tidy on every C++ file that we compile. A file's check depends on its object file, so it
# is repeated only when the file, a header or an option has changed.

function(add_tidy_checks folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "^[^/].*\\.cpp$")  # generated files have absolute paths
    foreach(source IN LISTS sources)
      file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${folder}/${source})
      string(MAKE_C_IDENTIFIER ${name} stamp)
      add_custom_command(
        OUTPUT tidy-stamps/${stamp}
        COMMAND clang-tidy --quiet -p ${PROJECT_BINARY_DIR} ${folder}/${source}
        COMMAND ${CMAKE_COMMAND} -E touch tidy-stamps/${stamp}
        DEPENDS "$<FILTER:$<TARGET_OBJECTS:${target}>,INCLUDE,dir/(\\./)?${source}>" ${tidy_settings}
        COMMENT "Checking ${name}"
        VERBATIM)
      target_sources(tidy PRIVATE ${PROJECT_BINARY_DIR}/tidy-stamps/${stamp})
      add_dependencies(tidy ${target})
    endforeach()
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    add_tidy_checks(${child})
  endforeach()
endfunction()

set(tidy_settings ${PROJECT_SOURCE_DIR}/.clang-tidy ${PROJECT_SOURCE_DIR}/tests/.clang-tidy)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tidy-stamps)
add_custom_target(tidy)
add_tidy_checks(${PROJECT_SOURCE_DIR})

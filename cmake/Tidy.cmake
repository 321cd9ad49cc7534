# The target `tidy` runs clang-tidy on every C++ file that we compile, in the pieces that the compiler gets. A piece's
# check depends on its object file, so it is repeated only when a source, a header or an option has changed.

function(add_tidy_check target folder source)
  get_source_file_property(group ${folder}/${source} DIRECTORY ${folder} UNITY_GROUP)
  foreach(property COMPILE_OPTIONS COMPILE_DEFINITIONS SKIP_UNITY_BUILD_INCLUSION)
    get_source_file_property(stands_alone ${folder}/${source} DIRECTORY ${folder} ${property})
    if(stands_alone)
      unset(group)
    endif()
  endforeach()
  if(group)
    get_target_property(binary_folder ${target} BINARY_DIR)
    set(unity_folder ${binary_folder}/CMakeFiles/${target}.dir/Unity)
    set(piece Unity/unity_${group}_cxx)
    # The analyzer looks into included sources only from a file of this name, which borrows its neighbour's options.
    set(file ${unity_folder}/UnifiedSource_${group}.cxx)
    set(copy COMMAND ${CMAKE_COMMAND} -E copy ${unity_folder}/unity_${group}_cxx.cxx ${file})
  else()
    set(piece ${source})
    set(file ${folder}/${source})
  endif()

  string(MAKE_C_IDENTIFIER ${target}/${piece} stamp)
  set(stamp ${PROJECT_BINARY_DIR}/tidy-stamps/${stamp})
  get_target_property(stamps tidy SOURCES)
  if(stamp IN_LIST stamps)
    return()
  endif()
  # In tests the analyzer would follow both outcomes of every assertion, which takes long and finds nothing new.
  if(folder STREQUAL ${PROJECT_SOURCE_DIR}/tests)
    set(checks --checks=-clang-analyzer-*)
  elseif(source MATCHES "/cpu/" AND NOT group)
    # Their text is OpenCL C, which has C's casts and truth values.
    set(checks --checks=-google-readability-casting,-readability-implicit-bool-conversion,-*-parentheses)
  endif()
  add_custom_command(
    OUTPUT ${stamp}
    ${copy}
    COMMAND ${BURRO_CLANG_TIDY} --quiet --config-file=${tidy_settings} ${checks} -p ${PROJECT_BINARY_DIR} ${file}
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
    DEPENDS "$<FILTER:$<TARGET_OBJECTS:${target}>,INCLUDE,dir/(\\./)?${piece}>" ${tidy_settings}
    COMMENT "Checking ${target}: ${piece}"
    VERBATIM)
  target_sources(tidy PRIVATE ${stamp})
  add_dependencies(tidy ${target})
endfunction()

set(BURRO_CLANG_TIDY clang-tidy CACHE STRING "The program that the target `tidy` runs")
set(tidy_settings ${PROJECT_SOURCE_DIR}/.clang-tidy)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tidy-stamps)
add_custom_target(tidy)
for_each_source(add_tidy_check ${PROJECT_SOURCE_DIR})

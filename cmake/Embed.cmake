# embed_files(TARGET HEADER FUNCTION ROOT FILES...) adds a source to TARGET. It defines FUNCTION, which HEADER declares,
# to give the text of each of the FILES under ROOT by its name. The build runs this same file as a script to write it.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(embed_files target header function root)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp)
    list(TRANSFORM ARGN PREPEND ${root}/ OUTPUT_VARIABLE paths)
    add_custom_command(
      OUTPUT ${output}
      COMMAND ${CMAKE_COMMAND} -DHEADER=${header} -DFUNCTION=${function} -DROOT=${root} "-DFILES=${ARGN}"
              -DOUTPUT=${output} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${paths} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      VERBATIM)
    target_sources(${target} PRIVATE ${output})
  endfunction()
  return()
endif()

set(entries "")
foreach(name IN LISTS FILES)
  file(READ "${ROOT}/${name}" text)
  string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include <map>

#include \"${HEADER}\"

std::string_view ${FUNCTION}(std::string_view name) {
  static const std::map<std::string_view, std::string_view> sources{
${entries}  };
  return sources.at(name);
}
")

# Most of a file's compile time goes into the libraries' headers and templates. So with BURRO_UNITY, the files of a
# target are compiled as one, but for those that name a UNITY_GROUP or have options of their own.

function(join_unity_group target folder source)
  get_source_file_property(group ${folder}/${source} DIRECTORY ${folder} UNITY_GROUP)
  if(NOT group)
    set_property(SOURCE ${folder}/${source} DIRECTORY ${folder} PROPERTY UNITY_GROUP main)
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

if(BURRO_UNITY)
  for_each_source(join_unity_group ${PROJECT_SOURCE_DIR})
endif()

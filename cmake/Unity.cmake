# Most of a file's compile time goes into the libraries' headers and templates. So with BURRO_UNITY, the files that a
# target takes from one subfolder are compiled as one, and so are those beside its CMakeLists.txt.

function(join_unity_group target folder source)
  set(group top)
  if(source MATCHES "^([^/]+)/")
    set(group ${CMAKE_MATCH_1})
  endif()
  set_property(SOURCE ${folder}/${source} DIRECTORY ${folder} PROPERTY UNITY_GROUP ${group})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

if(BURRO_UNITY)
  for_each_source(join_unity_group ${PROJECT_SOURCE_DIR})
endif()

# Most of a file's compile time goes into the libraries' headers and templates. So with BURRO_UNITY, the files of a
# target are compiled as one, but for those that name a UNITY_GROUP or have options of their own.

# Each of these folders is a group too, with all below it. A group costs a clean build some seconds for its headers,
# and spares each edit the rest of its library, so only the largest folders are listed.
set(unity_folders kernels/nn workunits/data worker/jobs server/boinc server/campaigns)

function(join_unity_group target folder source)
  get_source_file_property(group ${folder}/${source} DIRECTORY ${folder} UNITY_GROUP)
  if(NOT group)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${folder}/${source})
    string(REGEX MATCH "^[^/]+/([^/]+)" subfolder ${path})
    set(group main)
    if(subfolder IN_LIST unity_folders)
      set(group ${CMAKE_MATCH_1})
    endif()
    set_property(SOURCE ${folder}/${source} DIRECTORY ${folder} PROPERTY UNITY_GROUP ${group})
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

if(BURRO_UNITY)
  for_each_source(join_unity_group ${PROJECT_SOURCE_DIR})
endif()

# A static library of all the C++ files in and below the current folder, but for those of kernels/ that are compiled
# once for each instruction set.
function(add_folder_library name)
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX _simd.cpp$)
  add_library(${name} STATIC ${sources})
endfunction()

# Calls `visit(target folder source)` for each C++ file that we compile and do not generate. `folder` is where the target
# is defined, and `source` is relative to it.
function(for_each_source visit folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
      # A file that was added from another folder has an absolute path.
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
      get_source_file_property(is_generated ${source} DIRECTORY ${folder} GENERATED)
      if(NOT is_generated)
        cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${folder})
        cmake_language(CALL ${visit} ${target} ${folder} ${source})
      endif()
    endforeach()
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    for_each_source(${visit} ${child})
  endforeach()
endfunction()

# How the program carries its shared libraries: in the archive, and in a BOINC project's folder.
#
# glibc never travels. A "spare" library is one that OpenCL drivers load too. A process has only one copy of it, and a
# driver may need a newer one than ours, so the system's comes first and ours serves only where there is none.
set(glibc_libraries "^(ld-linux|lib(c|m|dl|rt|pthread)[.]so)")
set(spare_libraries "^lib(stdc[+][+]|gcc_s|z|OpenCL)[.]so")

set(archive_library_folder lib/burro)
set(project_library_folder burro_libraries)
set(library_search_path
    $ORIGIN/${project_library_folder} $ORIGIN/../${archive_library_folder}
    /usr/$LIB
    $ORIGIN/${project_library_folder}/spare $ORIGIN/../${archive_library_folder}/spare)

# A program is built with the search path that it is installed with, so that a copy from the build folder works too.
function(add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE CLI11::CLI11)
  if(BURRO_PORTABLE)
    return()
  endif()
  set_target_properties(${name} PROPERTIES INSTALL_RPATH "${library_search_path}" INSTALL_RPATH_USE_LINK_PATH ON
                                           BUILD_WITH_INSTALL_RPATH ON)
  # The command line does no heavy work, and is slow to optimise.
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  set(share ${PROJECT_BINARY_DIR}/share)
  file(MAKE_DIRECTORY ${share}/man/man1 ${share}/bash-completion/completions)
  add_custom_command(TARGET ${name} POST_BUILD
    COMMAND ${name} --print-manual > ${share}/man/man1/${name}.1
    COMMAND ${name} --print-completion > ${share}/bash-completion/completions/${name})
endfunction()

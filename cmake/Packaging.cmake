# What `cmake --install` puts in place; the Debian package, which holds the same; and the archive, which adds the
# shared libraries.
include(GNUInstallDirs)
install(TARGETS burro burro-project)
install(DIRECTORY workunits/examples server_templates DESTINATION ${CMAKE_INSTALL_DATADIR}/burro)
install(FILES README.md COPYING COPYING.LESSER DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/burro)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/burro)

configure_file(cmake/BundleLibraries.cmake.in BundleLibraries.cmake @ONLY)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_BINARY_DIR}/BundleLibraries.cmake)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME burro-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_NAME burro)
set(CPACK_PACKAGE_CONTACT "The Burro developers")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "One work unit gives one result, byte for byte, on any device.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "boinc-client, dataset-fashion-mnist")
include(CPack)

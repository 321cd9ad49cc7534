add_folder_library(burro_worker)
target_link_libraries(burro_worker PUBLIC burro_workunits PRIVATE pugixml)
set_property(SOURCE boinc/install/payload.cpp PROPERTY COMPILE_DEFINITIONS
             BURRO_GLIBC_LIBRARIES="${glibc_libraries}" BURRO_SPARE_LIBRARIES="${spare_libraries}"
             BURRO_PROJECT_LIBRARIES="${project_library_folder}")

# A program links one of these two. See boinc/client/client.h.
add_library(burro_client_protocol OBJECT boinc/client/protocol.cpp)
target_link_libraries(burro_client_protocol PUBLIC burro_support)
if(BURRO_PORTABLE)
  add_library(Burro::client ALIAS burro_client_protocol)
else()
  add_library(burro_client_library OBJECT boinc/client/library.cpp)
  target_link_libraries(burro_client_library PUBLIC burro_support Boinc::api)
  add_library(Burro::client ALIAS burro_client_library)
endif()

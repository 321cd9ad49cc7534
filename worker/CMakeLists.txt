add_folder_library(burro_worker)
target_link_libraries(burro_worker PUBLIC burro_workunits PRIVATE Boinc::api pugixml)
set_property(SOURCE boinc/install/payload.cpp PROPERTY COMPILE_DEFINITIONS
             BURRO_GLIBC_LIBRARIES="${glibc_libraries}" BURRO_SPARE_LIBRARIES="${spare_libraries}"
             BURRO_PROJECT_LIBRARIES="${project_library_folder}")
# BOINC's headers define macros with common names.
file(GLOB_RECURSE boinc_sources boinc/*.cpp)
set_property(SOURCE ${boinc_sources} PROPERTY UNITY_GROUP boinc)

# Every library comes from the system. `./dev` lists the Debian and Ubuntu packages.
find_package(Threads REQUIRED)
find_package(OpenCL REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Sodium REQUIRED IMPORTED_TARGET libsodium)
find_package(pugixml REQUIRED)
find_package(SQLiteCpp REQUIRED)

# libcsv ships no package description.
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
add_library(Csv::csv INTERFACE IMPORTED)
target_include_directories(Csv::csv INTERFACE ${CSV_INCLUDE_DIR})
target_link_libraries(Csv::csv INTERFACE ${CSV_LIBRARY})

# BOINC ships no package description. Debian's static archives of it are empty, so these are the shared libraries.
find_path(BOINC_INCLUDE_DIR boinc_api.h PATH_SUFFIXES boinc REQUIRED)
find_library(BOINC_API_LIBRARY boinc_api REQUIRED)
find_library(BOINC_LIBRARY boinc REQUIRED)
add_library(Boinc::api INTERFACE IMPORTED)
target_include_directories(Boinc::api INTERFACE ${BOINC_INCLUDE_DIR})
target_link_libraries(Boinc::api INTERFACE ${BOINC_API_LIBRARY} ${BOINC_LIBRARY} Threads::Threads)

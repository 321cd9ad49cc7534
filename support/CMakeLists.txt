add_library(burro_support STATIC
  big_int.cpp chart.cpp files.cpp gzip.cpp installation_posix.cpp log.cpp page.cpp process_posix.cpp sha256.cpp
  system_posix.cpp table.cpp text.cpp version.cpp)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS BURRO_VERSION="${PROJECT_VERSION}")
target_link_libraries(burro_support PUBLIC fmt::fmt Boost::headers
                                    PRIVATE spdlog::spdlog PkgConfig::Sodium Threads::Threads ZLIB::ZLIB)

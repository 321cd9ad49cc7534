add_folder_library(burro_support)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS BURRO_VERSION="${PROJECT_VERSION}")
target_link_libraries(burro_support PUBLIC fmt::fmt Boost::headers PkgConfig::Nettle
                                    PRIVATE PkgConfig::Unicode spdlog::spdlog Threads::Threads ${CMAKE_DL_LIBS} ZLIB::ZLIB)
# windows.h defines macros with common names.
file(GLOB windows_sources *_win32.cpp)
set_property(SOURCE ${windows_sources} PROPERTY UNITY_GROUP windows)
if(WIN32)
  target_link_options(burro_support INTERFACE -Wl,--wrap=_ZNSt6chrono3_V212steady_clock3nowEv)  # see clock_win32.cpp
endif()

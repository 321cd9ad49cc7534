add_folder_library(burro_workunits)
target_link_libraries(burro_workunits PUBLIC burro_checkpoint burro_nn nlohmann_json::nlohmann_json
                                      PRIVATE Csv::csv PkgConfig::Pictures ZLIB::ZLIB)

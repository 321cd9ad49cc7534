add_folder_library(burro_checkpoint)
target_link_libraries(burro_checkpoint PUBLIC burro_support PRIVATE ZLIB::ZLIB)

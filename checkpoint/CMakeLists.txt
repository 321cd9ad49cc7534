add_library(burro_checkpoint STATIC frame.cpp store.cpp)
target_link_libraries(burro_checkpoint PUBLIC burro_support PRIVATE ZLIB::ZLIB)

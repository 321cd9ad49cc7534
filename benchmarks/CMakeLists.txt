add_executable(collatz-sweep collatz_sweep.cpp)
target_link_libraries(collatz-sweep PRIVATE burro_worker Burro::client)

add_executable(glide-cheat glide_cheat.cpp)
target_link_libraries(glide-cheat PRIVATE burro_worker Burro::client)

add_executable(verify-cheat verify_cheat.cpp)
target_link_libraries(verify-cheat PRIVATE burro_server Burro::client)

pkg_check_modules(Clblast REQUIRED IMPORTED_TARGET clblast)
add_executable(product-compare product_compare.cpp)
target_link_libraries(product-compare PRIVATE burro_worker Burro::client PkgConfig::Clblast)

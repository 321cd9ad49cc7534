add_executable(collatz-sweep collatz_sweep.cpp)
target_link_libraries(collatz-sweep PRIVATE burro_worker)

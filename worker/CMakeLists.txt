add_library(burro_worker STATIC
  kind.cpp run.cpp run_loop.cpp steady_rate.cpp target_choice.cpp
  collatz/job.cpp collatz/kind.cpp collatz/tally.cpp
  hosts/progress_line.cpp hosts/terminal_host.cpp)
target_link_libraries(burro_worker PUBLIC burro_workunits burro_checkpoint burro_kernels)

add_executable(burro cli/main.cpp cli/bench_command.cpp cli/devices_command.cpp cli/run_command.cpp)
target_link_libraries(burro PRIVATE burro_worker CLI11::CLI11)

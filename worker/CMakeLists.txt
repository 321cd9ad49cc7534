add_library(burro_worker STATIC
  check.cpp earlier_work.cpp explanation.cpp kind.cpp run.cpp run_loop.cpp selftest.cpp retry_policy.cpp steady_rate.cpp target_choice.cpp watchdog.cpp
  boinc/assignment.cpp boinc/back_off.cpp boinc/deadline.cpp boinc/pauses.cpp boinc/project_folder.cpp boinc/task.cpp boinc/task_log.cpp
  collatz/check.cpp collatz/cross_check.cpp collatz/explain.cpp collatz/job.cpp collatz/kind.cpp collatz/spelling.cpp
  collatz/tally.cpp collatz/view.cpp
  hosts/boinc_host.cpp hosts/progress_line.cpp hosts/terminal_host.cpp
  inspect/artifact.cpp inspect/compare.cpp inspect/show.cpp inspect/tensor_statistics.cpp inspect/torch_module.cpp
  predict/answers.cpp predict/forward.cpp predict/import.cpp predict/questions.cpp
  install/app_files.cpp install/install.cpp install/payload.cpp install/xml_file.cpp
  train/benchmark_nets.cpp train/batch_schedule.cpp train/metrics.cpp train/job.cpp train/kind.cpp
  train/model.cpp train/plan.cpp train/setup.cpp train/sample_order.cpp
  train/snapshot.cpp train/standardization.cpp train/trainer.cpp
  train/check.cpp train/checked_job.cpp train/kernel_trials.cpp train/explain.cpp train/needs.cpp train/view.cpp)
target_link_libraries(burro_worker PUBLIC burro_workunits burro_checkpoint burro_kernels PRIVATE Boinc::api Eigen3::Eigen pugixml)
set_property(SOURCE install/payload.cpp PROPERTY COMPILE_DEFINITIONS
             BURRO_GLIBC_LIBRARIES="${glibc_libraries}" BURRO_SPARE_LIBRARIES="${spare_libraries}"
             BURRO_PROJECT_LIBRARIES="${project_library_folder}")

add_program(burro
  cli/main.cpp cli/bench_command.cpp cli/boinc_command.cpp cli/check_command.cpp cli/devices_command.cpp
  cli/install_command.cpp cli/memtest_command.cpp cli/run_command.cpp cli/selftest_command.cpp
  cli/compare_command.cpp cli/import_command.cpp cli/predict_command.cpp cli/show_command.cpp)
target_link_libraries(burro PRIVATE burro_worker)

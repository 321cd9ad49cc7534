find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
include(GoogleTest)

# The tests' time is spent in the product. Optimising their own code would only make them slow to compile.
add_compile_options(-O0)

add_library(burro_harness STATIC
  harness/child_process.cpp harness/collatz_search.cpp harness/fallbacks.cpp harness/main.cpp harness/paths.cpp
  harness/program_fixture.cpp harness/property.cpp harness/temporary_folder.cpp harness/test_device.cpp
  harness/training_fixture.cpp)
file(RELATIVE_PATH source_from_bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${PROJECT_SOURCE_DIR})
set_source_files_properties(harness/paths.cpp PROPERTIES COMPILE_DEFINITIONS BURRO_SOURCE_FROM_BIN="${source_from_bin}")
target_link_libraries(burro_harness PUBLIC burro_tools GTest::gmock PRIVATE rapidcheck)

# These have the label `long`. `./dev test` leaves them to `./dev test --all`.
string(JOIN ":" long_tests
  # Other compilers and drivers
  OfflineCompilers* Drivers.GiveTheTwinsBytes* *Oclgrind.* FlushingPocl.* MesaOnDevice.* PyTorch.* Python.*
  TrainingOnDevices.GivesTheTwinsBytesEverywhere* LanguageModel.GivesTheTwinsBytes* EightBits.Move* EightBits.Leave*
  # Many builds of each kernel, and long ranges
  *Kernels.MatchTheTwinAtEveryWidth* *Kernels.MatchTheTwinWithAny* *Kernels.MatchTheTwinAround* *Kernels.GiveOneAnswer*
  PartKernels.*/device PartKernels.*/as_gpu PartsOnDevice.* LongKnownParts.* KnownParts.*OnTheTwin
  GroupTilings.* IntegerTilings.* TiledAttention.* TiledKernelsOnDevice.* SoloTilingsOnDevice.* *KnownRanges.*OnTheDevice/delay_1000000000*
  DecoderOnDevice.*
  # Waiting for BOINC
  UnderTheRealClient.*Survives* UnderTheRealClient.*Gpu* UnderTheRealClient.AnAborted* TrainingTask.*
  Slot.AHundredRestarts* Slot.ATaskThatCannotMeet*
  KilledLegs.* StoredCampaigns.AMigrationKilled* Packages.* Conventions.TheCommandsThatTheDocumentsShowWork)

# These have the label `exhaustive`, and only `./dev test --all` runs them. Other GPUs take the same programs through the
# same compilers.
string(JOIN ":" exhaustive_tests *.BuildEveryOtherProgram/gfx906 *.BuildEveryOtherProgram/gfx1030 *.BuildEveryOtherProgram/tgllp)

# Tests on a device that share its programs take turns, so that each program is compiled once.
set(tests_that_take_turns *OnDevice.*)

# The arguments after the name are patterns of its files, which match in subfolders too.
function(add_test_program name)
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE burro_harness Burro::client)
  set(options DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 1200)
  gtest_discover_tests(${name} TEST_FILTER -${long_tests}:${tests_that_take_turns}:ForOclgrind.*:*Platform.* ${options})
  gtest_discover_tests(${name} TEST_FILTER ${tests_that_take_turns}-${long_tests} ${options} RESOURCE_LOCK programs)
  gtest_discover_tests(${name} TEST_FILTER ${long_tests}-ForOclgrind.*:${exhaustive_tests} ${options} LABELS long)
endfunction()

add_test_program(burro-unit-tests
  layout_test.cpp checkpoint/*.cpp kernels/device/*.cpp nn/*.cpp support/*.cpp worker/boinc/*.cpp worker/run/*.cpp
  worker/terminal/*.cpp workunits/*.cpp)

add_test_program(burro-offline-tests kernels/offline_compile_test.cpp)
gtest_discover_tests(burro-offline-tests TEST_FILTER ${exhaustive_tests} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                     PROPERTIES TIMEOUT 1200 LABELS exhaustive)

# It needs no other file, so it can be taken to a machine with a GPU and run with BURRO_TEST_DEVICE set.
add_test_program(burro-search-tests kernels/collatz/*.cpp worker/jobs/collatz/*.cpp)

# It can be taken there too.
add_test_program(burro-training-tests
  harness/reference_check.cpp harness/test_engines.cpp harness/training_run.cpp harness/training_units.cpp
  kernels/cpu/*.cpp kernels/nn/*.cpp tools/*.cpp worker/inference/*.cpp worker/jobs/train/*.cpp)

foreach(module faulty_disk faulty_opencl pretend_gpu)
  add_library(${module} MODULE harness/${module}.cpp)
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_compile_definitions(${module} PRIVATE CL_TARGET_OPENCL_VERSION=300)
  target_include_directories(${module} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${module} PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
endforeach()

add_test_program(burro-end-to-end-tests end_to_end/*.cpp platforms/platforms_test.cpp pytorch/*.cpp)
set(options DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
gtest_discover_tests(burro-end-to-end-tests TEST_FILTER *Platform.* ${options} LABELS platforms)
add_dependencies(burro-end-to-end-tests burro burro-search-tests faulty_disk faulty_opencl pretend_gpu)

pkg_check_modules(Httplib REQUIRED IMPORTED_TARGET cpp-httplib)
add_test_program(burro-boinc-tests boinc/*.cpp)
target_link_libraries(burro-boinc-tests PRIVATE PkgConfig::Httplib pugixml)
add_dependencies(burro-boinc-tests burro burro-protocol faulty_opencl pretend_gpu)

# The same tests run against our own side of BOINC's protocol: in this build, and in burro.exe under Wine.
add_executable(burro-protocol)
target_link_libraries(burro-protocol PRIVATE burro_commands burro_client_protocol)
gtest_discover_tests(burro-boinc-tests TEST_PREFIX Protocol/ TEST_FILTER Slot.*:UnderTheRealClient.*:TrainingTask.*
                     ${options} LABELS long ENVIRONMENT BURRO_TEST_PROGRAM=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/burro-protocol)
configure_file(platforms/burro-wine.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/burro-wine @ONLY)
gtest_discover_tests(burro-boinc-tests TEST_PREFIX Wine/ TEST_FILTER UnderTheRealClient.ACpuTask*:UnderTheRealClient.AnAborted*
                     ${options} LABELS platforms ENVIRONMENT BURRO_TEST_PROGRAM=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/burro-wine)

add_test_program(burro-server-tests server/*.cpp fuzz/targets*.cpp)
target_link_libraries(burro-server-tests PRIVATE burro_server SQLiteCpp)
add_dependencies(burro-server-tests burro-project faulty_disk faulty_opencl)

# Only the preset `fuzz` has libFuzzer to link with. Elsewhere its way in is compiled for the linters.
add_library(burro_fuzz_entry OBJECT fuzz/main.cpp)
target_link_libraries(burro_fuzz_entry PUBLIC burro_server)
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(burro-fuzz fuzz/targets.cpp harness/paths.cpp harness/temporary_folder.cpp)
  target_link_libraries(burro-fuzz PRIVATE Burro::client burro_fuzz_entry -fsanitize=fuzzer)
endif()

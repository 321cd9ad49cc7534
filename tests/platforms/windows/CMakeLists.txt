add_executable(launcher launcher.cpp)
add_executable(scanner scanner.cpp)
# The task inherits this name, by which the tests' brake knows it.
set_target_properties(launcher PROPERTIES OUTPUT_NAME burro-launcher)

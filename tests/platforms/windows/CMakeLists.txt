add_executable(launcher launcher.cpp)
add_executable(scanner scanner.cpp)

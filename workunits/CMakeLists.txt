add_library(burro_workunits STATIC
  choices.cpp collatz_unit.cpp exact_json.cpp fields.cpp json.cpp result.cpp unit_file.cpp whole_number.cpp)
target_link_libraries(burro_workunits PUBLIC burro_support nlohmann_json::nlohmann_json)
add_subdirectory(data)
add_subdirectory(train)

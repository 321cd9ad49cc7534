file(GLOB burro_sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS burro/*.cpp)
add_program(burro ${burro_sources})
target_link_libraries(burro PRIVATE burro_tools)

add_program(burro-project burro_project/main.cpp)
target_link_libraries(burro-project PRIVATE burro_server)
add_dependencies(burro-project burro)

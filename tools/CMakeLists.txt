add_folder_library(burro_tools)
target_link_libraries(burro_tools PUBLIC burro_worker PRIVATE Eigen3::Eigen)
embed_files(burro_tools tools/charts/surface.h burro::embedded_script ${CMAKE_CURRENT_SOURCE_DIR}/charts surface.js)
# Only the singular values and the products in double are heavy work, and the rest is slow to optimise.
target_compile_options(burro_tools PRIVATE $<$<CONFIG:Release>:-O1>)
set_property(SOURCE inspect/tensor_statistics.cpp reference/autodiff.cpp PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

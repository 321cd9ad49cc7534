add_folder_library(burro_tools)
target_link_libraries(burro_tools PUBLIC burro_worker PRIVATE Eigen3::Eigen)
# Only the singular values are heavy work, and the rest is slow to optimise.
target_compile_options(burro_tools PRIVATE $<$<CONFIG:Release>:-O1>)
set_property(SOURCE inspect/tensor_statistics.cpp PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

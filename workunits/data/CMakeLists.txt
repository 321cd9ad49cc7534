target_sources(burro_workunits PRIVATE
  array.cpp csv_columns.cpp csv_numbers.cpp csv_table.cpp csv_text.cpp csv_values.cpp data_files.cpp data_options.cpp
  data_set.cpp elements.cpp idx.cpp input_file.cpp labels.cpp npy.cpp picture.cpp picture_set.cpp safetensors.cpp
  samples.cpp)
target_link_libraries(burro_workunits PRIVATE Csv::csv PkgConfig::Pictures ZLIB::ZLIB)

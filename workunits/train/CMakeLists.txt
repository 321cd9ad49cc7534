target_sources(burro_workunits PRIVATE
  cross_checks.cpp layer_parser.cpp layer_spelling.cpp net.cpp netdef.cpp optimizer.cpp start_model.cpp
  stored_model.cpp train_unit.cpp)

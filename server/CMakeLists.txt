add_library(burro_server STATIC
  audit.cpp ledger.cpp local.cpp project.cpp report.cpp
  boinc/feed.cpp boinc/install.cpp boinc/job_name.cpp boinc/templates.cpp boinc/tools.cpp boinc/uploads.cpp
  campaigns/campaign.cpp campaigns/leaderboard.cpp campaigns/range.cpp campaigns/search_space.cpp campaigns/swarm.cpp
  campaigns/sweep.cpp campaigns/sweep_config.cpp campaigns/sweep_units.cpp)
embed_files(burro_server server/boinc/templates.h burro::server::embedded_template ${PROJECT_SOURCE_DIR}/server_templates
            app_info.xml burro_collatz_in burro_collatz_out burro_train_in burro_train_out daemons.xml launcher.sh
            plan_class_spec.xml version.xml wrapper.sh)
target_link_libraries(burro_server PUBLIC burro_worker PRIVATE SQLiteCpp SQLite::SQLite3 pugixml)
target_compile_options(burro_server PRIVATE $<$<CONFIG:Release>:-O1>)

add_program(burro-project cli/main.cpp)
target_link_libraries(burro-project PRIVATE burro_server)
add_dependencies(burro-project burro)

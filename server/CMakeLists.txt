add_folder_library(burro_server)
embed_files(burro_server server/boinc/templates.h burro::server::embedded_template ${PROJECT_SOURCE_DIR}/server_templates
            app_info.xml burro_collatz_in burro_collatz_out burro_train_in burro_train_out daemons.xml httpd.conf
            launcher.sh plan_class_spec.xml scheduler.sh validator_wrapper.sh version.xml wrapper.sh
            burro_finds.php burro_links.php project_description.php project_specific_prefs.inc)
target_link_libraries(burro_server PUBLIC burro_tools pugixml PRIVATE PkgConfig::MariaDb SQLiteCpp SQLite::SQLite3 ZLIB::ZLIB)
target_compile_options(burro_server PRIVATE $<$<CONFIG:Release>:-O1>)

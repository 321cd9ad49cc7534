#include "tests/harness/paths.h"

namespace burro::test {

namespace fs = std::filesystem;

fs::path built_file(std::string_view name) { return fs::read_symlink("/proc/self/exe").parent_path() / name; }

fs::path source_file(std::string_view name) { return (built_file(BURRO_SOURCE_FROM_BIN) / name).lexically_normal(); }

fs::path shared_cache_folder() { return built_file("../test-cache").lexically_normal(); }

}  // namespace burro::test

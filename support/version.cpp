#include "support/version.h"

namespace burro {

std::string_view program_version() { return BURRO_VERSION; }

}  // namespace burro

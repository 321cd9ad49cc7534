#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace burro {

// Finds a file by the name that a unit gives it. May refuse the name with an InputError.
using Locate = std::function<std::filesystem::path(const std::string& name)>;

}  // namespace burro

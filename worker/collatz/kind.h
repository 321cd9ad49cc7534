#pragma once

#include "worker/kind.h"

namespace burro::collatz {

Kind kind();

}  // namespace burro::collatz

// Turns the arrays of a training set and of its test set into samples of one format.
#pragma once

#include "workunits/data/data_files.h"

namespace burro {

// Fills in the set's splits, its identity, its classes, and whether it is standardised.
void build_splits(const DataOptions& options, const DataNeeds& needs, DataFiles files, DataSet& set);

}  // namespace burro

// The results of a relay's legs in the store.
//
// A leg's result lists every epoch of the run so far, so the results of n legs would take room in proportion to n^2.
// The store therefore keeps a paused leg's earlier epochs as nulls, with the key of the result that has them. The last
// epoch and the best one stay, which is all that a summary needs.
#pragma once

#include "server/result_store.h"

namespace burro::server {

// `earlier_epochs` are those that the leg before, whose key is `before`, had finished.
std::string shortened_result(const std::string& text, std::size_t earlier_epochs, const std::string& before);

// Returns the bytes of a result as the worker wrote them, whether or not it was shortened.
std::string whole_result(ResultStore& store, const std::string& key);

}  // namespace burro::server

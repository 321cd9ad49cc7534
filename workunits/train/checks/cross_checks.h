// Checks that a unit's net, data, loss and starting model fit each other. A failure is an InputError.
#pragma once

#include "workunits/train/train_unit.h"

namespace burro {

// A padded filter or a shift would accept a single pixel, but such an input means that `shape` was forgotten.
void check_images_are_not_flat(const nn::Graph& net, Shape sample);

// Whether there is a label for each position of the output. A plain list of labels is in row order.
bool labels_fit(Shape labels, Shape output);

// Returns the size nearest to the input's, or the least that is no smaller, at which the net gives an image of that
// size.
std::optional<Extent> size_that_works(nn::Graph net, Shape input, bool may_shrink);
// Returns the end of a message that names that size, if the unit's own is not it. The net needs no shapes.
std::string advice_on_size(const TrainUnit& unit);

// The checks below need a net whose shapes have been inferred.
void check_tokens(const nn::Graph& net, const Highest& token);
void check_output_suits_loss(const TrainUnit& unit);
void check_class_scores(const TrainUnit& unit);
void check_batch_size(const TrainUnit& unit);

}  // namespace burro

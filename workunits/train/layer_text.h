// One layer of a netdef, as text.
#pragma once

#include <string>
#include <string_view>

#include "workunits/train/net.h"

namespace burro {

// `text` is in lower case. Gives no layer for "linear", and two for "32c5{relu}". Leaves their names empty.
// Throws an InputError with the cause; the caller names the layer.
Net parse_layer(std::string_view text);

// The canonical spelling.
std::string layer_text(const Layer& layer);

// For messages: "layer 4, conv2 (64c5z)"
std::string layer_label(const Net& net, std::size_t index);

// Ends a message about a layer that needs an image.
inline constexpr std::string_view kFlatDataHint =
    R"(; the samples are flat, so if they are images, give "data" their "shape", such as [1, 28, 28])";

}  // namespace burro

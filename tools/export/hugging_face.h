// Between Burro and the folder of a Hugging Face model. Each error is an InputError.
#pragma once

#include "workunits/train/stored_model.h"
#include "workunits/train/weights/tokenizer_files.h"

namespace burro::exporting {

// Refuses a net that is no Llama, and a folder that has any of the files. A model of bytes gets a tokenizer for them.
void write_hugging_face(StoredModel model, TokenizerFiles tokenizer, const std::filesystem::path& folder);

// Writes into `out` a unit that fine-tunes the folder's model on these shards, and gives its path.
std::filesystem::path draft_fine_tuning(const std::filesystem::path& folder, const std::string& tokens,
                                        const std::filesystem::path& out);

}  // namespace burro::exporting

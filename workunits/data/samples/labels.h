// Turns a file's labels, be they words, numbers or one-hot rows, into class numbers.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "workunits/data/samples/samples.h"

namespace burro {

// In a file of words, a heading looks like a label. This drops a unique first word if there is one label too many.
void drop_heading(Array& labels, std::uint64_t samples);

// Rows that are all one-hot give one label each, unless the net has an embedding.
bool has_labels_for_positions(const Array& labels, const DataNeeds& needs);

// Returns the labels that stay classes even if they look missing. Among numbers, NA and its like are missing.
std::set<std::string> classes_among(const Array& labels);
// Marks a label as missing by emptying its word.
void empty_missing_labels(Array& labels, const std::set<std::string>& classes);
// Logs how many rows it drops.
void drop_rows_without_targets(Array& x, Array& y);

// Whether a label that is a word looks like a mark for a gap.
bool may_mark_a_gap(std::string_view word);

// Makes the labels words in NFC, even if they are numbers.
void turn_into_names(Array& labels);

// Puts the words into NFC if two of them differ only in their Unicode form.
void merge_unicode_forms(Array& labels);

// Returns the training set's distinct words, sorted, or none if its labels are numbers. Unless they are to be taken
// `as_spelled`, it refuses a word that may mark a gap, and two that differ only in letter case.
std::vector<std::string> class_names_of(const Array& labels, bool as_spelled);

// Returns the first spelling of each class number, or nothing if those are all plain digits, or no class numbers.
std::vector<std::string> spellings_of_numbers(const Array& labels);

// For a number that is no class, but could stand for "no label": how a unit says so. Otherwise it is empty.
std::string advice_to_ignore(float label);

// Returns a class number for each sample, which is whole and below kMaxClasses. For a missing label it is NaN.
// The number `ignored` stays as it is.
std::vector<float> class_numbers(const Array& labels, const std::vector<std::string>& class_names,
                                 std::optional<std::int32_t> ignored = {});

}  // namespace burro

// What the public page tells a stranger about each kind of campaign, and about the words in its tables.
#pragma once

#include <array>
#include <string_view>

namespace burro::server {

inline constexpr std::string_view kAboutTheProject =
    "Volunteers lend this project their computers' spare time. Each campaign below is one question, cut into units of "
    "work. A unit gives exactly the same result on every computer, so results can be checked against each other.";

inline constexpr std::string_view kAboutCollatz =
    "Start with any whole number. If it is even, halve it; if it is odd, triple it and add 1. Repeat. From 6 the path "
    "is "
    "6, 3, 10, 5, 16, 8, 4, 2, 1. The Collatz conjecture says that every path reaches 1, and nobody has proved it.";

struct Gloss {
  std::string_view word;
  std::string_view meaning;
};

// By a range's goal, or by the kind of another campaign.
inline constexpr std::array<Gloss, 6> kAims{{
    {"delay", "This campaign looks for the starting numbers that take the most steps to reach 1."},
    {"converge",
     "This campaign checks that each starting number falls below itself, and looks for the paths that climb highest on "
     "the way."},
    {"glide", "This campaign looks for the starting numbers that take the most steps to fall below themselves."},
    {"verify",
     "This campaign checks the conjecture for every starting number in its range, and lists those whose paths stay up "
     "longest or climb highest."},
    {"sweep",
     "A neural network is a program that learns from examples, and how well it learns depends on its settings. This "
     "campaign trains many networks with different settings, and ranks them to find the best."},
    {"rounds",
     "A neural network is a program that learns from examples. In this campaign several computers train one network "
     "together. Each works on a copy for a round, and then the copies are merged."},
}};

// A campaign's glossary has those that occur in its tables' titles, headings or labels.
inline constexpr std::array<Gloss, 23> kGlosses{{
    {"start", "A starting number. At the top, the first one of the search."},
    {"stop", "The search ends just before this number."},
    {"frontier", "Every number from the start up to here has been searched."},
    {"record", "A number that beats all smaller ones in this search."},
    {"candidate", "It is a record unless a unit that is not yet finished holds a smaller number that does as well."},
    {"delay", "The steps that a number takes to reach 1."},
    {"glide", "The steps that a number takes to fall below itself."},
    {"peak", "The highest value on a number's path."},
    {"listed", "What each unit must report. These finds also show that it was really searched."},
    {"verified", "What the campaign has shown. Its units take parts from all over the range, so it needs them all."},
    {"path record", "A number whose peak is higher than that of all smaller ones."},
    {"total", "A sum over all numbers searched, with which others can check the search."},
    {"unresolved", "A number whose path was too long to follow to its end."},
    {"measure", "The figure by which the networks are ranked."},
    {"accuracy", "The share of the examples that a network gets right. 1 is all of them."},
    {"loss", "How far off a network's answers are. Lower is better."},
    {"holdout", "Examples that a network has not learnt from, which keep its score honest. So do those called test."},
    {"epoch", "One pass through all the examples."},
    {"generation", "A set of networks whose settings are bred from the best of the previous set."},
    {"leg", "A stretch of one network's training, short enough for one volunteer's computer."},
    {"diverged", "The training broke down, because its numbers grew without limit."},
    {"throughput", "How fast finished units have been coming in."},
    {"audit", "The project's own computer repeats a part of a unit, to check it."},
}};

}  // namespace burro::server

// Particle swarm optimisation in the unit cube, with the constriction coefficients of Clerc and Kennedy (2002).
// All particles move at once, so where they go depends on the seed and the costs, and not on the order of arrival.
#pragma once

#include <limits>
#include <random>
#include <vector>

namespace burro::server {

class Swarm {
 public:
  using Point = std::vector<double>;
  static constexpr double kNoScore = std::numeric_limits<double>::max();

  Swarm(std::size_t particles, std::size_t dimensions, std::uint64_t seed);

  [[nodiscard]] const Point& position(std::size_t particle) const { return particles_[particle].position; }
  // Takes the cost at each particle's position. Lower is better.
  void move(const std::vector<double>& costs);

 private:
  struct Particle {
    Point position;
    Point velocity;
    Point best;
    double best_cost = kNoScore;
  };

  std::mt19937_64 random_;
  std::vector<Particle> particles_;
};

}  // namespace burro::server

// Particle swarm optimisation in the unit cube, with the constriction coefficients of Clerc and Kennedy (2002).
// All particles move at once, so where they go depends on the seed and the costs, and not on the order of arrival.
#pragma once

#include <algorithm>
#include <limits>
#include <random>
#include <vector>

#include "server/campaigns/sweep/search_space.h"

namespace burro::server {

class Swarm {
 public:
  using Point = std::vector<double>;
  static constexpr double kNoScore = std::numeric_limits<double>::max();

  Swarm(std::size_t particles, std::size_t dimensions, std::uint64_t seed) : random_{seed}, particles_(particles) {
    for (Particle& particle : particles_) {
      for (std::size_t i = 0; i < dimensions; ++i) {
        particle.position.push_back(draw_share(random_));
        particle.velocity.push_back((draw_share(random_) - particle.position.back()) / 2);
      }
    }
  }

  [[nodiscard]] const Point& position(std::size_t particle) const { return particles_[particle].position; }

  // Takes the cost at each particle's position. Lower is better.
  void move(const std::vector<double>& costs) {
    constexpr double kInertia = 0.7298;
    constexpr double kPull = 1.49618;
    for (std::size_t i = 0; i < particles_.size(); ++i) {
      Particle& particle = particles_[i];
      if (costs[i] >= particle.best_cost && particle.best_cost < kNoScore) continue;
      particle.best = particle.position;
      particle.best_cost = costs[i];
    }
    const Point leader = std::ranges::min_element(particles_, {}, &Particle::best_cost)->best;
    for (Particle& particle : particles_) {
      for (std::size_t i = 0; i < leader.size(); ++i) {
        double& position = particle.position[i];
        double& velocity = particle.velocity[i];
        velocity = kInertia * velocity + kPull * draw_share(random_) * (particle.best[i] - position);
        velocity += kPull * draw_share(random_) * (leader[i] - position);
        position += velocity;
        // A wall turns a particle back at half its speed.
        if (position < 0 || position > 1) velocity /= -2;
        position = std::clamp(position, 0.0, 1.0);
      }
    }
  }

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

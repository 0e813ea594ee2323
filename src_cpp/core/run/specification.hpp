// The model and the settings as bytes, to send them to a worker or to recognise them again.
#pragma once

#include "bsur/sampler.hpp"
#include "numeric/archive.hpp"

namespace bsur {

inline void transfer(Archive& io, Hotspot& x) { io(x.o, x.pi); }
inline void transfer(Archive& io, BetaBernoulli& x) { io(x.a, x.b, x.shared); }
inline void transfer(Archive& io, Bernoulli& x) { io(x.prob); }
inline void transfer(Archive& io, Mrf& x) { io(x.from, x.to, x.weight, x.d, x.e); }

inline void transfer(Archive& io, MetaCovariates& x) {
  io(x.values, x.method, x.theta_sd, x.theta, x.response_intercepts, x.lower, x.upper, x.fixed_prob,
     x.hotspots, x.pi, x.theta_mean, x.theta_precision);
}

inline void transfer(Archive& io, ExternalNetwork& x) { io(x.name, x.values); }
inline void transfer(Archive& io, Network& x) { io(x.networks, x.probability, x.mean, x.scale); }

inline void transfer(Archive& io, Covariance& x) {
  io(x.graph, x.edges, x.nu, x.tau, x.eta, x.network);
}

inline void transfer(Archive& io, Model& x) {
  io(x.selection, x.covariance, x.slab, x.standardize, x.wide.predictors, x.wide.variance);
}

/// Without the memory limit, which belongs to a machine.
inline void transfer(Archive& io, Settings& x) {
  io(x.seed, x.chains, x.tune, x.layout.stream, x.layout.block_size, x.layout.panel_size);
}

}  // namespace bsur

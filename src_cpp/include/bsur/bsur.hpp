// The whole public interface: describe the Data and the Model, call fit, read the Result.
#pragma once

#include "bsur/data.hpp"
#include "bsur/glm.hpp"
#include "bsur/l0.hpp"
#include "bsur/levels.hpp"
#include "bsur/model.hpp"
#include "bsur/result.hpp"
#include "bsur/sampler.hpp"

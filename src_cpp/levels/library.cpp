// Tells which level this copy of the library was compiled for.
#include "bsur/levels.hpp"

const char* bsur::vector_level() { return BSUR_LEVEL; }

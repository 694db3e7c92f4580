#include <sooner/sooner.hpp>

TEST_MATRIX(Number, is_positive, (value, 1, 2, 3)) { CHECK(value > 0); }

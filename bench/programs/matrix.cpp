#include <sooner/sooner.hpp>

#define DIGITS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9

TEST_MATRIX(Grid, is_empty, (a, DIGITS), (b, DIGITS), (c, DIGITS), (d, DIGITS), (e, DIGITS)) {}

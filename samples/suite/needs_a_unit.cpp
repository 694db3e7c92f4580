// @test id=with
// @key units
// @compile

// @test id=without
// @summary A bare number is no length
// @key units
// @requires std >= 11
// @compile/fail/match=Metres -DBARE
#include "lib/length.hpp"

#ifdef BARE
const Metres length = 5;
#else
const Metres length(5);
#endif

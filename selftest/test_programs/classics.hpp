#pragma once

#include <sooner/weave.hpp>

/// Declares a test of a classic concurrency bug. The row with repaired=false must fail with a message that
/// matches `symptom`, and the row with repaired=true must pass.
#define CLASSIC(name, symptom)                                                    \
  void name(bool repaired);                                                       \
  TEST_MATRIX(Classic, name, (repaired, false, true), sooner::summary(symptom)) { \
    sooner::weave::explore([] { name(repaired); });                               \
  }                                                                               \
  void name(bool repaired)

// The main sample: a suite over product variants, with a planted bug and a dead measuring device.
#include <sooner/sooner.hpp>

#include "meter.hpp"

#define VARIANTS (variant, "b200", "b210", "b220", "b230", "c300", "c310")

TEST_FIXTURE(Meter, sooner::tag("rig")) {
  std::string variant;
  std::optional<meter::Meter> meter;

  SET_UP() { meter.emplace(variant); }
};

TEST_MATRIX(Meter, stays_cool, VARIANTS) {
  const auto celsius = meter::case_temperature();
  if (!celsius) TEST_ERROR("the thermometer does not answer");
  CHECK(*celsius < 40);
}

TEST_MATRIX(Meter, reads_volts, (volts, 1, 5, 12), VARIANTS) {
  CHECK_NEAR(meter->read_volts(volts), volts, 0.01);
}

TEST_MATRIX(Meter, reads_ohms, (ohms, 100, 4700), VARIANTS) { CHECK_NEAR(meter->read_ohms(ohms), ohms, 10); }

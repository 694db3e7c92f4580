// A simulated family of bench multimeters, and the rig that tests them. Two faults are deliberate: the
// firmware has a bug, and one of the rig's instruments is dead.
#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>

namespace meter {

using namespace std::chrono_literals;

class Meter {
 public:
  explicit Meter(const std::string& variant) : counts_per_volt_(variant.starts_with("b") ? 4000 : 1000) {}

  /// The bug: 12 V is 48,000 counts on the finer converter of the b series, too many for 16 bits.
  [[nodiscard]] double read_volts(double applied) const {
    std::this_thread::sleep_for(25ms);
    const auto counts = static_cast<std::int16_t>(std::lround(applied * counts_per_volt_));
    return counts / counts_per_volt_;
  }

  [[nodiscard]] double read_ohms(double connected) const {
    std::this_thread::sleep_for(25ms);
    constexpr double test_current = 1e-4;
    return std::round(connected * test_current * counts_per_volt_) / counts_per_volt_ / test_current;
  }

 private:
  double counts_per_volt_;
};

/// The rig's thermometer. It is unplugged, so every call waits for an answer that does not come.
inline std::optional<double> case_temperature() {
  std::this_thread::sleep_for(250ms);
  return std::nullopt;
}

}  // namespace meter

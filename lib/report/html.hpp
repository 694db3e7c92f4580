#pragma once

#include <span>
#include <string>

#include "scheduler/detection_curve.hpp"

namespace sooner {

/// Returns the page of the html report with the heading `title`, a plot of `curves`, and no tests.
std::string format_curves_page(std::string_view title, std::span<const DetectionCurve> curves);

}  // namespace sooner

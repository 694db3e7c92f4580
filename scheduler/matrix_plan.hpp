// Combines the history of a matrix's rows with their covering order.
#pragma once

#include "scheduler/covering_order.hpp"
#include "scheduler/ready_queue.hpp"

namespace sooner {

/// Sets the failure probabilities in `failure_model` and the costs in `ready_queue` so that the rows of each
/// matrix that history does not distinguish have descending scores in their covering order. A row keeps its
/// own score if it has a failure, retry or error in its history that most rows do not share.
///
/// Returns the gain of each test, or an empty vector if there is no matrix. No test may have started.
std::vector<CoverageGain> plan_matrices(const Suite& suite, const MatrixSet& matrices,
                                        FailureModel& failure_model, ReadyQueue& ready_queue);

}  // namespace sooner

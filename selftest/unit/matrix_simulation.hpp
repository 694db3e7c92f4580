// A Simulation whose tests are the rows of matrices.
#pragma once

#include <numeric>

#include "scheduler/signature_builder.hpp"
#include "selftest/unit/simulation.hpp"

struct MatrixRow {
  /// The index of the row's matrix.
  int matrix;
  /// The index of the row's value on each axis.
  std::vector<int> values;
};

/// Returns all rows of the matrix number `matrix` with `axis_sizes`, in declared order.
inline std::vector<MatrixRow> make_rows(const std::vector<int>& axis_sizes, int matrix = 0) {
  std::vector<MatrixRow> rows;
  const int row_count = std::accumulate(axis_sizes.begin(), axis_sizes.end(), 1, std::multiplies());
  for (int index = 0; index < row_count; ++index) {
    std::vector<int> values(axis_sizes.size());
    int remainder = index;
    for (std::size_t axis = axis_sizes.size(); axis-- > 0;) {
      values[axis] = remainder % axis_sizes[axis];
      remainder /= axis_sizes[axis];
    }
    rows.push_back({matrix, values});
  }
  return rows;
}

/// The axes are named a, b, c and so on. Every test is named "row" and passes in `duration`.
struct MatrixSimulation : Simulation {
  MatrixSimulation(std::vector<MatrixRow> all_rows, sooner::Duration duration)
      : Simulation(all_rows.size()), rows(std::move(all_rows)) {
    sooner::SignatureBuilder builder;
    for (std::size_t test = 0; test < rows.size(); ++test) {
      std::vector<sooner::ItemId> parameters;
      for (const int value : rows[test].values) {
        const std::string axis(1, static_cast<char>('a' + parameters.size()));
        parameters.push_back(builder.intern_parameter(axis, std::to_string(value)));
      }
      builder.add_test({"Suite", std::to_string(rows[test].matrix), true, parameters, {}});
      suite.tests[test].name = "row";
      scripts[test].duration = duration;
    }
    suite.all_signatures = builder.take_signatures();
  }

  /// Makes the tests fail for whose MatrixRow `has_fault` returns true.
  void add_fault(const std::function<bool(const MatrixRow&)>& has_fault) {
    for (std::size_t test = 0; test < rows.size(); ++test) {
      if (has_fault(rows[test])) scripts[test].verdict = sooner::Verdict::failed;
    }
  }

  std::vector<MatrixRow> rows;
};

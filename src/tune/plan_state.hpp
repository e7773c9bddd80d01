// What an ExecPlan holds.
#pragma once

#include <cstddef>
#include <list>
#include <vector>

#include "skepu/tune/plan.hpp"
#include "tune/model.hpp"

namespace skepu::detail {

/// The ranges of an ExecPlan, and the cost models and device speeds that tuning has measured.
struct PlanState {
  /// The spec for the sizes from `lo` to `hi`, both included.
  struct Range {
    std::size_t lo, hi;
    BackendSpec spec;

    bool operator==(const Range&) const = default;
  };

  static PlanState& of(ExecPlan& plan) { return *plan.state_; }
  static const PlanState& of(const ExecPlan& plan) { return *plan.state_; }

  /// Null if that form was not tuned.
  const Model* modelFor(Form form) const {
    for (const Model& model : models) {
      if (model.form == form) return &model;
    }
    return nullptr;
  }

  /// Takes `model` in place of any for its form, and sets the ranges from the first model.
  void adopt(const Model& model);
  /// A spec can be changed through a reference at any time, so this looks for the change.
  void dropModelsIfEdited();

  std::list<Range> ranges;  ///< Ascending. A list, since `find` hands out references.
  std::vector<Model> models;
  std::list<Range> rangesOfModels;  ///< What `ranges` were when the models were made or loaded.
  std::vector<float> speeds;        ///< Empty, or for each of `devices()`; 0 where it is unknown.
  bool isCalibrated = false;
};

BackendSpec specOf(const Option& option);

}  // namespace skepu::detail

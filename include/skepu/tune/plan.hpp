// ExecPlan: a back end for each range of call sizes.
#pragma once

#include <cstddef>
#include <string>

#include "skepu/runtime/backend.hpp"

namespace skepu {

namespace detail {
struct PlanState;
}

/// The largest size of a call, for the end of a plan's last range.
inline constexpr std::size_t MAX_SIZE = ~std::size_t{0};

/// Says which back end a call of each size takes. A call's size is its number of iterations, or the
/// number of elements of a matrix whose rows or columns it folds.
///
///     skepu::ExecPlan plan;
///     plan.add(0, 9'999, skepu::Backend::Type::CPU);
///     plan.add(10'000, skepu::MAX_SIZE, skepu::Backend::Type::CUDA);
///     skeleton.setExecPlan(plan);
///
/// A plan that `tune` has made also holds cost models, with which a call also estimates the cost of
/// moving its data. Its ranges then say what is quickest with the data in place. Changing a range
/// drops the models, and leaves a plan that is followed to the letter.
class ExecPlan {
 public:
  ExecPlan();
  ExecPlan(const ExecPlan& other);
  ExecPlan& operator=(const ExecPlan& other);
  ~ExecPlan();

  /// Gives the sizes from `lo` to `hi`, both included, to `spec`, in place of a range with the same
  /// ends. Throws ShapeError if `lo` is above `hi`.
  void add(std::size_t lo, std::size_t hi, const BackendSpec& spec);
  void add(std::size_t lo, std::size_t hi, Backend::Type type, std::size_t cpuThreads);
  void add(std::size_t lo, std::size_t hi, Backend::Type type, std::size_t gpuBlocks,
           std::size_t gpuThreads);
  void clear();

  /// The spec of the lowest range that holds `size`, or else of the highest range. It stays good
  /// until `clear` or an assignment. Throws Error if the plan is empty.
  BackendSpec& find(std::size_t size);
  const BackendSpec& find(std::size_t size) const;

  bool empty() const;
  /// Whether a range holds `size`.
  bool isTrainedFor(std::size_t size) const;
  /// A flag for the program's use, which tuning sets.
  bool isCalibrated() const;
  void setCalibrated();

  // These read and change the spec of `find(size)`.
  std::size_t CPUThreads(std::size_t size) const { return find(size).CPUThreads(); }
  std::size_t GPUThreads(std::size_t size) const { return find(size).GPUThreads(); }
  std::size_t GPUblocks(std::size_t size) const { return find(size).GPUBlocks(); }
  std::size_t devices(std::size_t size) const { return find(size).devices(); }
  void setCPUThreads(std::size_t size, std::size_t value) { find(size).setCPUThreads(value); }
  void setGPUThreads(std::size_t size, std::size_t value) { find(size).setGPUThreads(value); }
  void setGPUBlocks(std::size_t size, std::size_t value) { find(size).setGPUBlocks(value); }
  void setDevices(std::size_t size, std::size_t value) { find(size).setDevices(value); }

  /// Stores the plan as this machine's, and keeps the file's other plans. Throws IoError, and
  /// leaves the file as it is, if that holds anything which this release cannot read.
  void save(const std::string& path) const;
  /// This machine's plan in the file. If it has only other machines' plans, logs a warning and
  /// returns an empty plan, which a skeleton ignores. Throws IoError if it cannot be read.
  static ExecPlan load(const std::string& path);

 private:
  friend struct detail::PlanState;
  detail::PlanState* state_;
};

}  // namespace skepu

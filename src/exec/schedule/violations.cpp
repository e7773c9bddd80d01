#include "exec/schedule/violations.hpp"

#include "exec/call/footprint.hpp"
#include "runtime/violation_text.hpp"

namespace skepu::detail {
namespace {

/// Whether the violation's proxy is the one that its iteration was given for this operand.
bool isProxyOf(const Violation& violation, std::size_t iteration, const Operand& operand,
               const void* origin) {
  if (!isProxy(operand)) return false;
  const std::size_t size = operand.buffer->size() != 0 ? stateOf(operand).elementSize() : 0;
  const std::uintptr_t offset =
      reinterpret_cast<std::uintptr_t>(violation.data) - reinterpret_cast<std::uintptr_t>(origin);
  if (operand.role == Role::Column) return offset < operand.cols * size;
  const Footprint& footprint = operand.footprint;
  return offset == size * (operand.role == Role::Row
                               ? touched(footprint, iteration, iteration + 1).begin
                               : footprint.first);
}

/// Empty if the function made the proxy itself, or if it could be either of two containers.
std::string operandOf(const Violation& violation, const Call& call, const Task& task) {
  const Operand* found = nullptr;
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const Operand& operand = call.operands[i];
    if (!isProxyOf(violation, violation.iteration / call.callsPerIteration, operand,
                   task.origins[i]))
      continue;
    if (found != nullptr && found->buffer != operand.buffer) return {};
    if (found == nullptr) found = &operand;
  }
  return found != nullptr ? nameOf(*found) : "";
}

/// The iteration, and the index that the function gets there unless that is the same.
std::string describeIteration(std::size_t iteration, const Grid& grid) {
  if (grid.rank == 1 && grid.offset == 0) return concat("iteration ", iteration);
  if (grid.isTransposed) {
    return concat("iteration ", iteration, " (position ", iteration % grid.columns(), ", ",
                  iteration / grid.columns(), ')');
  }
  std::string index;
  std::size_t position = grid.offset + iteration;
  for (int d = grid.rank - 1; d > 0; position /= grid.extents[d--]) {
    index = concat(", ", position % grid.extents[d], index);
  }
  return concat("iteration ", iteration, " (position ", position, index, ')');
}

std::string inOperator(const Settings& settings, const Violation& violation) {
  return concat("skepu::", settings.name(), ", in its operator: ", describe(violation));
}

}  // namespace

void throwFromOperator(const Settings& settings, const Violation& violation) {
  throw ShapeError(inOperator(settings, violation));
}

void Violations::watch(const Task& task, FunctionRef<void()> compute) {
  if (task.lo > lowestIteration_) return;
  try {
    compute();
  } catch (const FailedCheck& failed) {
    return note(failed.violation, task);
  }
  Violation violation;
  if (task.gpu != nullptr && task.gpu->takeViolation(violation)) note(violation, task);
}

void Violations::note(const Violation& violation, const Task& task) {
  if (violation.iteration >= lowestIteration_) return;
  lowestIteration_ = violation.iteration;
  message_ = violation.iteration == Violation::kNoIteration
                 ? inOperator(call_.settings, violation)
                 : concat("skepu::", call_.settings.name(), ", ",
                          describeIteration(violation.iteration, call_.grid), ": ",
                          describe(violation, operandOf(violation, call_, task)));
}

void Violations::throwLowest() const {
  if (lowestIteration_ != SIZE_MAX) throw ShapeError(message_);
}

}  // namespace skepu::detail

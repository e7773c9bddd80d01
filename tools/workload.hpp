// What the measuring code knows of a workload. These interfaces keep the skeletons, and so nvcc,
// out of every file but workloads.cpp.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "skepu/runtime/backend.hpp"

namespace tool {

/// One instance of a workload's skeleton.
class Instance {
 public:
  virtual ~Instance() = default;

  virtual void setBackend(const skepu::BackendSpec& spec) = 0;
  /// Tunes `Auto` on operands of this size.
  virtual void tune(std::size_t size) = 0;
  /// Makes the instance run as `Hybrid`, with shares fitted up to this size.
  virtual void tuneHybrid(std::size_t size) = 0;
  virtual skepu::BackendSpec lastBackend() const = 0;
};

/// A workload's containers at one size. Every `Instance` given to it must be of the same workload.
class Operands {
 public:
  virtual ~Operands() = default;

  /// Overwrites the inputs with their noise, by a Map on `where`.
  virtual void writeInputs(const skepu::BackendSpec& where) = 0;
  /// Makes the result wrong, so that a call which does nothing cannot pass the check.
  virtual void spoilResult() = 0;

  /// A plain loop of calls. It may return while devices still work.
  virtual void call(const Instance& instance, std::size_t times) = 0;
  /// A loop in which the host writes the inputs before each call, and reads the result after it.
  virtual void callFromHost(const Instance& instance, std::size_t times) = 0;

  /// What is wrong with the last call's result; empty if nothing is.
  virtual std::string fault() const = 0;
};

enum class Bound { Memory, Arithmetic };

/// The bytes that one call must read and write.
struct Traffic {
  std::size_t read = 0;
  std::size_t written = 0;

  std::size_t total() const { return read + written; }
};

struct Workload {
  std::string name;
  std::string description;
  Bound bound;
  Traffic (*traffic)(std::size_t size);
  std::unique_ptr<Instance> (*makeInstance)();
  /// The containers take no memory until they are used.
  std::unique_ptr<Operands> (*makeOperands)(std::size_t size);
};

std::vector<Workload> allWorkloads();

/// A Map that only copies. Its speed is the peak with which the others are compared.
Workload copyWorkload();

}  // namespace tool

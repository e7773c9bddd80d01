#include "exec/injection/workload.hpp"

#include <algorithm>
#include <functional>
#include <new>
#include <numeric>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "exec/injection/host_allocations.hpp"
#include "memory/buffer_state.hpp"
#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"

namespace support {
namespace {

using skepu::BackendSpec;
using skepu::Matrix;
using skepu::Vector;

// Under a cap of 128 KiB, the long vectors and the matrix stream, and the others evict each other.
constexpr std::size_t kLong = 40'009, kMiddling = 12'007, kShort = 101, kRows = 131, kCols = 257;

struct Containers {
  std::vector<int> wrapped = std::vector<int>(kShort, 3);
  Vector<int> input, a, b, copy, middling, other, table, reversed, wrapping;
  Matrix<float> matrix;
  Vector<float> rowSums, columnSums;
  std::int64_t sum = 0;
};

struct Model {
  std::vector<int> input, a, b, copy, middling, other, table, reversed, wrapping;
  std::vector<float> matrix, rowSums, columnSums;
  std::int64_t sum = 0;
};

/// Calls `visit(name, container, values in one model, values in another)`.
template <class Visit>
void forEachContainer(Containers& c, const Model& x, const Model& y, const Visit& visit) {
  visit("input", c.input, x.input, y.input);
  visit("a", c.a, x.a, y.a);
  visit("b", c.b, x.b, y.b);
  visit("copy", c.copy, x.copy, y.copy);
  visit("middling", c.middling, x.middling, y.middling);
  visit("other", c.other, x.other, y.other);
  visit("table", c.table, x.table, y.table);
  visit("reversed", c.reversed, x.reversed, y.reversed);
  visit("wrapping", c.wrapping, x.wrapping, y.wrapping);
  visit("matrix", c.matrix, x.matrix, y.matrix);
  visit("rowSums", c.rowSums, x.rowSums, y.rowSums);
  visit("columnSums", c.columnSums, x.columnSums, y.columnSums);
}

struct Specs {
  BackendSpec all, one, hybrid;
  bool hasDevices = true;  ///< Otherwise every wait throws.
};

/// A step changes the values of each container that it writes.
struct Step {
  const char* name;
  std::function<void(Containers&, const Specs&)> run;
  std::function<void(Model&)> predict;
  bool computesOnHost = false;
};

std::vector<int> plus(std::vector<int> values, int amount) {
  for (int& value : values) value += amount;
  return values;
}

Step filled(const char* name, Vector<int> Containers::*container, std::vector<int> Model::*values,
            std::size_t size, int value) {
  return {name, [=](Containers& c, const Specs&) { c.*container = Vector<int>(size, value); },
          [=](Model& m) { (m.*values).assign(size, value); }};
}

std::vector<Step> vectorSteps() {
  using C = Containers&;
  using S = const Specs&;
  static const std::vector<int> values = randomValues<int>(kLong);
  return {
      {"copy in", [](C c, S) { c.input = Vector<int>(values); },
       [](Model& m) { m.input = values; }},
      filled("make a", &Containers::a, &Model::a, kLong, 0x01020304),
      filled("make b", &Containers::b, &Model::b, kLong, 0),
      filled("make middling", &Containers::middling, &Model::middling, kMiddling, 0x01020304),
      filled("make other", &Containers::other, &Model::other, 2 * kMiddling, 9),
      filled("make table", &Containers::table, &Model::table, kShort, 0),
      filled("make reversed", &Containers::reversed, &Model::reversed, kShort, -1),
      {"map", [](C c, S s) { add(s.all, c.a, c.input, 1); },
       [](Model& m) { m.a = plus(m.input, 1); }},
      {"fold", [](C c, S s) { c.sum = fold(s.all, c.a); },
       [](Model& m) { m.sum = std::accumulate(m.a.begin(), m.a.end(), std::int64_t{0}); }},
      {"stencil, wide enough that its halos travel beside it",
       [](C c, S s) { subtractEnds(s.all, c.input, c.a, 300, true); },
       [](Model& m) {
         m.input = tabulate(kLong, [&](std::size_t i) {
           return m.a[(i + kLong - 300) % kLong] - m.a[(i + 300) % kLong];
         });
       }},
      {"take the input back", [](C c, S) { c.input.write(); }, [](Model&) {}},
      {"write an element", [](C c, S) { c.a(20'000) = 7777; },
       [](Model& m) { m.a[20'000] = 7777; }},
      {"map in place, beside the CPU", [](C c, S s) { add(s.hybrid, c.a, c.a, 2); },
       [](Model& m) { m.a = plus(m.a, 2); }, true},
      {"map in place what only the host has", [](C c, S s) { add(s.all, c.input, c.input, 1); },
       [](Model& m) { m.input = plus(m.input, 1); }},
      {"map a range",
       [](C c, S s) {
         Add<int>::range(s.one, c.b.begin() + 100, c.b.begin() + 5100, c.a.cbegin() + 30'000, 1);
       },
       [](Model& m) {
         for (std::size_t i = 0; i < 5000; ++i) m.b[100 + i] = m.a[30'000 + i] + 1;
       }},
      {"map a pattern", [](C c, S s) { add(s.one, c.middling, c.middling, 1); },
       [](Model& m) { m.middling = plus(m.middling, 1); }},
      {"copy", [](C c, S) { c.copy = c.middling; }, [](Model& m) { m.copy = m.middling; }},
      {"resize", [](C c, S) { c.copy.resize(kMiddling + 5, 4); },
       [](Model& m) { m.copy.resize(kMiddling + 5, 4); }},
      {"fill a table", [](C c, S s) { add(s.all, c.table, c.input, 1); },
       [](Model& m) {
         m.table = plus({m.input.begin(), m.input.begin() + kShort}, 1);
       }},
      {"gather it", [](C c, S s) { repeatTable(s.all, c.middling, c.table); },
       [](Model& m) {
         m.middling = tabulate(kMiddling, [&](std::size_t i) { return m.table[i % kShort]; });
       }},
      {"write a proxy", [](C c, S s) { storeReversed(s.all, c.table, c.reversed); },
       [](Model& m) { m.reversed.assign(m.table.rbegin(), m.table.rend()); }},
      {"two strided outputs",
       [](C c, S s) { storeBothSigns(s.all, c.other.begin(), c.other.begin() + 1, c.middling, 2); },
       [](Model& m) {
         m.other = tabulate(2 * kMiddling, [&](std::size_t i) {
           return i % 2 == 0 ? m.middling[i / 2] : -m.middling[i / 2];
         });
       }},
      {"map on the host", [](C c, S) { add(kCpu, c.copy, c.copy, 5); },
       [](Model& m) { m.copy = plus(m.copy, 5); }, true},
      {"wrap an array",
       [](C c, S) { c.wrapping = Vector<int>(c.wrapped.data(), kShort, skepu::no_dealloc); },
       [](Model& m) { m.wrapping.assign(kShort, 3); }},
      {"map into it", [](C c, S s) { add(s.one, c.wrapping, c.reversed, 1); },
       [](Model& m) { m.wrapping = plus(m.reversed, 1); }},
      {"flush", [](C c, S) { c.wrapping.flush(skepu::FlushMode::Dealloc); }, [](Model&) {}},
      {"fill", [](C c, S) { c.b.fill(6); }, [](Model& m) { m.b.assign(kLong, 6); }}};
}

void addMatrixSteps(std::vector<Step>& steps) {
  using C = Containers&;
  using S = const Specs&;
  static const std::vector<float> values =
      tabulate(kRows * kCols, [](std::size_t i) { return static_cast<float>(i % 23); });
  const auto sums = [](const Model& m, std::size_t count, const auto& lineOf) {
    std::vector<float> result(count);
    for (std::size_t i = 0; i < m.matrix.size(); ++i) result[lineOf(i)] += m.matrix[i];
    return result;
  };
  const Step more[] = {
      {"make a matrix",
       [](C c, S) {
         Matrix<float> matrix(kRows, kCols);
         std::ranges::copy(values, matrix.write().begin());
         c.matrix = std::move(matrix);
       },
       [](Model& m) { m.matrix = values; }},
      {"make rowSums", [](C c, S) { c.rowSums.resize(kRows); },
       [](Model& m) { m.rowSums.resize(kRows); }},
      {"make columnSums", [](C c, S) { c.columnSums.resize(kCols); },
       [](Model& m) { m.columnSums.resize(kCols); }},
      {"map it", [](C c, S s) { increase(s.all, c.matrix, 1); },
       [](Model& m) {
         for (float& value : m.matrix) ++value;
       }},
      {"fold rows", [](C c, S s) { Fold<float>::lines(s.all, Axis::Rows, c.rowSums, c.matrix); },
       [=](Model& m) { m.rowSums = sums(m, kRows, [](std::size_t i) { return i / kCols; }); }},
      {"fold columns",
       [](C c, S s) { Fold<float>::lines(s.all, Axis::Columns, c.columnSums, c.matrix); },
       [=](Model& m) { m.columnSums = sums(m, kCols, [](std::size_t i) { return i % kCols; }); }},
      {"scan", [](C c, S s) { scan(s.hybrid, c.rowSums, c.rowSums); },
       [](Model& m) { std::partial_sum(m.rowSums.begin(), m.rowSums.end(), m.rowSums.begin()); },
       true},
      {"time a fold",
       [](C c, S s) {
         if (!s.hasDevices) return void(c.sum = fold(s.all, c.table));
         skepu::TimerLinux_GTOD timer;
         timer.start_record_multi();
         const std::int64_t sum = fold(s.all, c.table);
         timer.stop_record_multi();
         c.sum = sum;
       },
       [](Model& m) { m.sum = std::accumulate(m.table.begin(), m.table.end(), std::int64_t{0}); }},
      {"read", [](C c, S) { c.columnSums.flush(); }, [](Model&) {}},
      {"wait",
       [](C, S s) {
         if (s.hasDevices) skepu::wait();
       },
       [](Model&) {}}};
  steps.insert(steps.end(), std::begin(more), std::end(more));
}

template <class Container>
std::optional<std::vector<typename Container::value_type>> valuesOf(const Container& container) {
  try {
    const auto all = container.read();
    return std::vector(all.begin(), all.end());
  } catch (const skepu::Error&) {
    return std::nullopt;
  }
}

/// Whether a container of which some is lost has the values of `before` where it can be read.
template <class Container, class Values>
bool isRightWhereReadable(const Container& container, const Values& before) {
  for (std::size_t k = 0; k <= 16 && container.size() == before.size(); ++k) {
    const std::size_t i = (before.size() - 1) * k / 16;
    try {
      if (container(i) != before[i]) return false;
    } catch (const skepu::Error&) {
      continue;
    }
  }
  return container.size() == before.size();
}

template <class Values>
bool isMixOf(const Values& values, const Values& before, const Values& after) {
  bool isMix = values.size() == before.size() && values.size() == after.size();
  for (std::size_t i = 0; isMix && i < values.size(); ++i) {
    isMix = values[i] == before[i] || values[i] == after[i];
  }
  return isMix;
}

class Run {
 public:
  explicit Run(skepu::detail::FunctionRef<void()> endFailures) : endFailures_(endFailures) {}

  Verdict go() {
    std::vector<Step> steps = vectorSteps();
    addMatrixSteps(steps);
    for (const Step& step : steps) {
      step_ = step.name;
      noteWhatTheHostHas();
      const std::uint64_t launches = skepu::transferStats().launches;
      if (!attempt(step)) {
        Model next = model_;
        step.predict(next);
        inspectAndRestore(next, step.computesOnHost || skepu::transferStats().launches != launches);
        if (!attempt(step)) complain("it failed again");
      }
      step.predict(model_);
      if (containers_.sum != model_.sum) complain("the sum is wrong");
    }
    endFailures_();
    step_ = "the end";
    forEachContainer(containers_, model_, model_, [&](auto name, auto& now, auto& right, auto&) {
      if (valuesOf(now) != right) complain(name + std::string(" is wrong"));
    });
    if (containers_.wrapped != model_.wrapping) complain("the wrapped array is wrong");
    return verdict_;
  }

 private:
  bool attempt(const Step& step) {
    try {
      const CountedAllocations counted;
      step.run(containers_, specs());
      return true;
    } catch (const skepu::DeviceError& error) {
      isSticky_ |= error.isSticky();
    } catch (const std::bad_alloc&) {
      // As typed an error as there is for it.
    } catch (const std::exception& error) {
      complain(std::string("it threw ") + error.what());
    }
    endFailures_();
    ++verdict_.errors;
    return false;
  }

  /// Inside a step, since the first use of the devices may fail too.
  Specs specs() const {
    if (isSticky_) return {kAuto, kAuto, kCpu, false};
    return {onAllDevices(), BackendSpec(kCuda).setDevices(1),
            onAllDevices(kHybrid).setCPUThreads(1).setCPUPartitionRatio(0.25F)};
  }

  void noteWhatTheHostHas() {
    onHost_.clear();
    forEachContainer(containers_, model_, model_, [&](const char* name, auto& now, auto&, auto&) {
      const skepu::detail::Buffer& buffer = skepu::detail::Internals::buffer(now);
      if (now.empty() ||
          skepu::detail::BufferState::of(buffer).inspect()->missingOnHost({0, now.size()}) == 0) {
        onHost_.insert(name);
      }
    });
  }

  /// `hasBegun` tells whether any step of a call may have run.
  void inspectAndRestore(const Model& next, bool hasBegun) {
    const auto inspect = [&](const char* name, auto& container, auto& before, auto& after) {
      if (const auto values = valuesOf(container)) {
        if (values == before) return;
        // An output with gaps stays readable, with whatever the failed call has written.
        const bool isStrided = std::string_view(step_) == "two strided outputs";
        if (isStrided ? !isMixOf(*values, before, after) : values != after)
          complain(name + std::string(" has wrong values"));
      } else {
        const bool mayBeLost =
            (hasBegun && before != after) || (isSticky_ && !onHost_.contains(name));
        if (!mayBeLost) complain(name + std::string(" is lost"));
        if (!isRightWhereReadable(container, before))
          complain(name + std::string(" is part wrong"));
      }
      restore(container, before);
    };
    forEachContainer(containers_, model_, next, inspect);
  }

  template <class Container, class Values>
  static void restore(Container& container, const Values& values) {
    if (values.empty()) container = Container();
    container.fill(0);
    if constexpr (!std::is_same_v<Container, Matrix<float>>) container.resize(values.size());
    std::ranges::copy(values, container.write().begin());
  }

  void complain(const std::string& what) {
    if (verdict_.wrong.empty()) verdict_.wrong = "at \"" + std::string(step_) + "\": " + what;
  }

  skepu::detail::FunctionRef<void()> endFailures_;
  Containers containers_;
  Model model_;
  const char* step_ = "";
  std::set<std::string> onHost_;  // Before the step.
  bool isSticky_ = false;
  Verdict verdict_;
};

}  // namespace

Verdict runWorkload(skepu::detail::FunctionRef<void()> endFailures) {
  return Run(endFailures).go();
}

}  // namespace support

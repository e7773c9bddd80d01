#include "skepu/lib/benchmark.hpp"

#include <array>
#include <charconv>
#include <iomanip>
#include <locale>
#include <sstream>
#include <string_view>

#include "skepu/runtime/cluster.hpp"
#include "skepu/runtime/devices.hpp"
#include "skepu/runtime/log.hpp"

namespace skepu::benchmark {
namespace {

using Type = Backend::Type;

/// Whatever the program's locale is.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream os;
  os.imbue(std::locale::classic());
  (os << ... << parts);
  return os.str();
}

void checkRuns(const char* function, std::size_t repeats, bool hasFunction) {
  if (repeats == 0) {
    throw ShapeError(text("skepu::benchmark::", function,
                          ": repeats is 0, but a median needs a run. Pass 1 or more."));
  }
  if (!hasFunction) {
    throw Error(text("skepu::benchmark::", function, ": f is empty. Pass the code to time."));
  }
}

std::vector<std::size_t> doublingSizes(std::size_t minSize, std::size_t maxSize) {
  if (minSize == 0 || minSize > maxSize) {
    throw ShapeError(text("skepu::benchmark::fullBenchmark: minSize is ", minSize,
                          " and maxSize is ", maxSize,
                          ", but sizes double from one to the other. Pass a minSize from 1 to "
                          "maxSize."));
  }
  std::vector<std::size_t> sizes = {minSize};
  while (sizes.back() <= maxSize / 2) sizes.push_back(2 * sizes.back());
  return sizes;
}

}  // namespace

TimeSpan basicBenchmark(std::size_t repeats, std::size_t size, const SizedRun& f,
                        const Callback& callback) {
  checkRuns("basicBenchmark", repeats, f != nullptr);
  std::vector<TimeSpan> times;
  while (times.size() < repeats) {
    times.push_back(measureExecTime(f, size));
    if (callback) callback(times.back());
  }
  return median(times);
}

std::vector<TimeSpan> measureForEachBackend(std::size_t repeats, std::size_t size,
                                            const std::vector<BackendSpec>& specs,
                                            const BackendRun& f, const Callback& callback) {
  checkRuns("measureForEachBackend", repeats, f != nullptr);
  std::vector<TimeSpan> medians;
  for (BackendSpec spec : specs) {
    const auto run = [&](std::size_t n) { f(n, spec); };
    medians.push_back(basicBenchmark(repeats, size, run, callback));
  }
  return medians;
}

TimeSpan BenchmarkResult::get(Type type, std::size_t size) const {
  if (has(type, size)) return times_.at({type, size});
  std::string sizes;
  for (const auto& [key, time] : times_) {
    if (key.first == type) sizes += text(sizes.empty() ? "" : ", ", key.second);
  }
  throw Error(text("skepu::benchmark: ", std::quoted(name_), " has no time for ", type, " at size ",
                   size, ". ",
                   sizes.empty() ? "That back end was not measured; ask has() first."
                                 : "Ask for one of the sizes " + sizes + '.'));
}

void BenchmarkResult::serialize(std::ostream& os) const {
  std::string line = name_;
  std::ranges::replace_if(
      line, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  os << line << '\n';
  for (const auto& [key, time] : times_) {
    os << text(key.first, ' ', key.second, ' ', time.count(), '\n');
  }
}

bool internal::Borrowed::lastRanOn(Type type) const {
  try {
    return last_().getType() == type;
  } catch (const Error&) {
    return false;  // It has never run.
  }
}

BenchmarkResult internal::sweep(const std::string& name, std::initializer_list<Borrowed> skeletons,
                                std::size_t minSize, std::size_t maxSize, std::size_t repeats,
                                const BackendRun& f, const SizedRun& update,
                                const Callback& callback) {
  checkRuns("fullBenchmark", repeats, f != nullptr);
  const std::vector<std::size_t> sizes = doublingSizes(minSize, maxSize);
  std::vector<Type> types = Backend::availableTypes();
  types.push_back(Type::Auto);

  BenchmarkResult result(name);
  bool fallsBack = false;
  // Gives the reason if there is no time to store.
  const auto measure = [&](Type type, std::size_t size) -> std::string {
    const char* const ranOnHost = "its calls run on the host instead.";
    if (type == Type::Hybrid && fallsBack) return ranOnHost;
    if (update) update(size);
    const auto launches = transferStats().launches;
    const TimeSpan time = measureForEachBackend(repeats, size, {type}, f, callback).front();
    // Under SKEPU_SILENCE_UNAVAILABLE_BACKEND the host's time would pass for the GPU's.
    const bool hasRunThere =
        transferStats().launches != launches ||
        std::ranges::any_of(skeletons, [](const auto& s) { return s.lastRanOn(Type::CUDA); });
    if (type == Type::CUDA && detail::largestOnAnyRank("a benchmark", hasRunThere ? 1 : 0) == 0) {
      fallsBack = size == minSize;
      return ranOnHost;
    }
    result.set(type, size, time);
    return {};
  };

  for (const Type type : types) {
    for (const Borrowed& skeleton : skeletons) skeleton.setBackend(type);
    for (const std::size_t size : sizes) {
      std::string obstacle;
      try {
        obstacle = measure(type, size);
      } catch (const BackendError& error) {
        if (type != Type::CUDA && type != Type::Hybrid) throw;
        obstacle = error.what();
      } catch (const OutOfDeviceMemory& error) {
        obstacle = error.what();
      }
      if (obstacle.empty()) continue;
      SKEPU_WARNING("benchmark " << std::quoted(name) << " leaves out " << type << " from size "
                                 << size << " on: " << obstacle);
      break;
    }
  }
  return result;
}

std::tuple<std::size_t, std::size_t, std::size_t> parseArgs(int argc, const char* const* argv,
                                                            std::size_t min, std::size_t max,
                                                            std::size_t reps) {
  constexpr const char* kFix = "Pass up to three: the least size, the greatest, and the repeats.";
  if (argc > 4) {
    throw Error(text("skepu::benchmark::parseArgs: there are ", argc - 1, " arguments. ", kFix));
  }
  std::array values = {min, max, reps};
  for (int i = 1; i < argc; ++i) {
    const std::string_view argument = argv[i];
    const char* const end = argument.data() + argument.size();
    std::size_t& value = values.at(static_cast<std::size_t>(i - 1));
    const auto [stop, error] = std::from_chars(argument.data(), end, value);
    if (error != std::errc() || stop != end || value == 0) {
      throw Error(text("skepu::benchmark::parseArgs: argument ", i, " is ", std::quoted(argument),
                       ", but must be a whole number above 0. ", kFix));
    }
  }
  return {values[0], values[1], values[2]};
}

}  // namespace skepu::benchmark

// Loading files that the system has cached. They are made in the temporary folder.
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <numeric>
#include <skepu-lib/io.hpp>
#include <stdexcept>

#include "compare.hpp"
#include "noise.hpp"

namespace bench {
namespace {

namespace fs = std::filesystem;
using Sparse = skepu::SparseMatrix<double>;

constexpr std::size_t kEntries = 5'000'000;

struct ScratchFile {
  explicit ScratchFile(const std::string& name)
      : path(fs::temp_directory_path() / ("skepu-" + std::to_string(getpid()) + name)) {}
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { std::remove(path.c_str()); }

  std::string path;
};

/// One read into fresh memory, which has huge pages as a container's does.
void readPlainly(const std::string& path) {
  const std::size_t size = fs::file_size(path);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, size, MADV_HUGEPAGE);
  std::ifstream file(path, std::ios::binary);
  file.read(static_cast<char*>(memory), static_cast<std::streamsize>(size));
  munmap(memory, size);
  if (!file) throw std::runtime_error("cannot read " + path);
}

Contest npyContest(std::size_t side) {
  const auto file = std::make_shared<ScratchFile>(".npy");
  const auto matrix = std::make_shared<skepu::Matrix<double>>(side, side);
  std::size_t i = 0;
  for (double& value : matrix->write()) value = noise<double>(i++, 1);
  skepu::io::save(file->path, *matrix);
  const auto load = [file] { return skepu::io::load<skepu::Matrix<double>>(file->path); };
  return {load, [file] { readPlainly(file->path); }, [=] { return load() == *matrix; }};
}

/// `ByColumns` is the order of the SuiteSparse collection.
enum class Kind { ByColumns, Symmetric, Shuffled, Pattern, Array };

/// A file with ten entries in each column, near the diagonal unless they are shuffled. A value has
/// up to 17 digits.
class MtxFile : public ScratchFile {
 public:
  MtxFile(Kind kind, std::size_t entries)
      : ScratchFile(std::to_string(entries) + ".mtx"), kind_(kind) {
    const std::size_t side = entries / 10 + 1000;
    std::ofstream os(path, std::ios::binary);
    if (kind == Kind::Array) {
      os << "%%MatrixMarket matrix array real general\n" << entries / 2000 << " 2000\n";
    } else {
      os << "%%MatrixMarket matrix coordinate " << (kind == Kind::Pattern ? "pattern " : "real ")
         << (kind == Kind::Symmetric ? "symmetric\n" : "general\n") << side << ' ' << side << ' '
         << entries << '\n';
    }
    for (std::size_t i = 0; i < entries; ++i) {
      const std::size_t col = kind == Kind::Shuffled ? noise<std::size_t>(i, 2) % side : i / 10;
      const std::size_t row =
          kind == Kind::Shuffled ? noise<std::size_t>(~i, 3) % side : col + i % 10 * 100;
      const double value = kind == Kind::Pattern ? 1 : noise<double>(i, 4) / 3;
      sum_ += kind == Kind::Symmetric && row != col ? 2 * value : value;
      if (kind != Kind::Array)
        os << row + 1 << ' ' << col + 1 << (kind == Kind::Pattern ? "" : " ");
      if (std::array<char, 32> text{}; kind != Kind::Pattern) {
        os.write(text.data(), std::to_chars(text.begin(), text.end(), value).ptr - text.data());
      }
      os << '\n';
    }
  }

  /// The least of five, each checked by the sum of its values.
  double secondsToLoad() const {
    double least = HUGE_VAL;
    for (int round = 0; round < 5; ++round) {
      const auto start = std::chrono::steady_clock::now();
      const auto finish = [&](const double* values, std::size_t count) {
        const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
        least = std::min(least, time.count());
        if (!isNear(std::accumulate(values, values + count, 0.), sum_, 1e-9)) {
          throw std::runtime_error("the values of " + path + " were read wrongly");
        }
      };
      if (kind_ == Kind::Array) {
        const auto matrix = skepu::io::load<skepu::Matrix<double>>(path);
        finish(matrix.data(), matrix.size());
      } else {
        const auto matrix = skepu::io::load<Sparse>(path);
        finish(matrix.get_values(), matrix.total_nnz());
      }
    }
    return least;
  }

 private:
  Kind kind_;
  double sum_ = 0;
};

double statusBytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != field;) continue;
  double kibibytes = 0;
  if (!(status >> kibibytes)) throw std::runtime_error("/proc/self/status lacks " + field);
  return kibibytes * 1024;
}

double peakOverMatrix(const MtxFile& file) {
  malloc_trim(0);
  if (!(std::ofstream("/proc/self/clear_refs") << '5' << std::flush)) {
    throw std::runtime_error("this system cannot reset the peak of a process's memory");
  }
  const double before = statusBytes("VmRSS:");
  const auto matrix = skepu::io::load<Sparse>(file.path);
  const std::size_t bytes = 16 * matrix.total_nnz() + 8 * (matrix.total_rows() + 1);
  return (statusBytes("VmHWM:") - before) / static_cast<double>(bytes);
}

void measureMtx(const std::string& name, Kind kind) {
  measure("mtx/time/" + name, "ms for a MB, on one core", [kind] {
    const MtxFile file(kind, kEntries);
    return Measured{file.secondsToLoad() * 1e9 / static_cast<double>(fs::file_size(file.path)), 5};
  });
  if (kind == Kind::Array) return;
  measure("mtx/memory/" + name, "times the matrix, at the peak", [kind] {
    return Measured{peakOverMatrix(MtxFile(kind, kEntries)), 2};
  });
}

/// The least processor time of three runs, with that of any program that `work` starts.
template <class Work>
double processorSeconds(const Work& work) {
  const auto used = [] {
    double seconds = 0;
    for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
      rusage usage{};
      getrusage(who, &usage);
      for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
        seconds += static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
      }
    }
    return seconds;
  };
  double least = HUGE_VAL;
  for (int round = 0; round < 3; ++round) {
    const double start = used();
    work();
    least = std::min(least, used() - start);
  }
  return least;
}

/// A saved matrix of ten columns: reals of up to 17 digits, or whole numbers of up to 4.
class SavedMatrix : public ScratchFile {
 public:
  SavedMatrix(const std::string& extension, std::size_t rows, bool isWhole = false)
      : ScratchFile(std::to_string(rows) + extension), matrix_(rows, 10) {
    std::size_t i = 0;
    for (double& value : matrix_.write()) {
      value = isWhole ? static_cast<double>(noise<std::size_t>(i++, 5) % 10'000)
                      : noise<double>(i++, 5) / 3;
    }
    skepu::io::save(path, matrix_);
  }

  double secondsToLoad(const std::string& from) const {
    const auto load = [&] { return skepu::io::load<skepu::Matrix<double>>(from); };
    if (!(load() == matrix_)) throw std::runtime_error(from + " was read wrongly");
    return processorSeconds(load);
  }

 private:
  skepu::Matrix<double> matrix_;
};

void measureTable(const std::string& name, bool isWhole) {
  measure("table/time/" + name, "ms for a MB, on one core", [isWhole] {
    const SavedMatrix file(".csv", 500'000, isWhole);
    const auto bytes = static_cast<double>(fs::file_size(file.path));
    return Measured{file.secondsToLoad(file.path) * 1e9 / bytes, 5};
  });
}

void runCommand(const std::string& command) {
  if (std::system(command.c_str()) != 0) throw std::runtime_error(command + " failed");
}

void measureGzip(const std::string& format) {
  measure("gzip/" + format, "times zcat plus the plain load", [format] {
    const SavedMatrix file('.' + format, 100'000);
    const ScratchFile packed('.' + format + ".gz");
    runCommand("gzip <'" + file.path + "' >'" + packed.path + "'");
    const double zcat =
        processorSeconds([&] { runCommand("zcat '" + packed.path + "' >/dev/null"); });
    return Measured{file.secondsToLoad(packed.path) / (zcat + file.secondsToLoad(file.path)), 1.3};
  });
}

void measureGrowth(const std::string& format, std::size_t rows) {
  measure("ten_times_the_rows/" + format, "times as long", [=] {
    const SavedMatrix small('.' + format, rows), large('.' + format, 10 * rows);
    return Measured{large.secondsToLoad(large.path) / small.secondsToLoad(small.path), 12};
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  compare("npy/32MiB", "a plain read", {1.2}, [] { return npyContest(2048); });
  compare("npy/512MiB", "a plain read", {1.2}, [] { return npyContest(8192); });
  measureMtx("by_columns", Kind::ByColumns);
  measureMtx("symmetric", Kind::Symmetric);
  measureMtx("shuffled", Kind::Shuffled);
  measureMtx("pattern", Kind::Pattern);
  measureMtx("array", Kind::Array);
  measure("mtx/ten_times_the_entries", "times as long", [] {
    const double small = MtxFile(Kind::ByColumns, 2'000'000).secondsToLoad();
    return Measured{MtxFile(Kind::ByColumns, 20'000'000).secondsToLoad() / small, 12};
  });
  measureTable("reals", false);
  measureTable("whole_numbers", true);
  for (const char* format : {"mtx", "csv", "npy"}) measureGzip(format);
  // A load of less than 32 MiB reuses cached memory, and so is quicker for each byte.
  measureGrowth("csv", 500'000);
  measureGrowth("npz", 500'000);
  measureGrowth("csv.gz", 50'000);  // Compressing a larger file would take minutes.
  return runAll(argc, argv);
}

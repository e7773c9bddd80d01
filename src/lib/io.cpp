#include "skepu/lib/io.hpp"

#include <filesystem>

#include "runtime/text.hpp"
#include "skepu/runtime/files.hpp"

namespace skepu::io::internal {

Format formatOf(const char* action, const std::string& path, bool takesNpy, bool takesMtx) {
  const std::string name = detail::normalised(std::filesystem::path(path).filename().string());
  const auto refuse = [&](const char* cause) { detail::throwFileError(action, path, cause); };
  if (name.ends_with(".npy")) {
    if (!takesNpy) refuse("a .npy file holds a dense array. Use .mtx for a SparseMatrix");
    return Format::Npy;
  }
  if (name.ends_with(".mtx")) {
    if (!takesMtx) refuse("a .mtx file holds at most 2 dimensions. Use .npy for a tensor");
    return Format::Mtx;
  }
  for (const char* packed : {".gz", ".bz2", ".xz", ".tar", ".tgz", ".zip", ".npz"}) {
    if (name.ends_with(packed)) refuse("archives are not supported. Use a plain .npy or .mtx file");
  }
  detail::throwFileError(action, path,
                         "its name ends in neither .npy nor .mtx, so its format is unknown. "
                         "Give it one of those extensions");
}

void throwUnfilled(const std::istream& is, std::size_t read, std::size_t wanted) {
  throw IoError(detail::concat("skepu::io: the container has ", detail::counted(wanted, "element"),
                               ", but after ", detail::counted(read, "value"), " the stream ",
                               is.eof() ? "ends" : "has nothing that the element type can read",
                               '.'));
}

}  // namespace skepu::io::internal

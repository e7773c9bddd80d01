// The zip archive that a .npz file is: a member NAME.npy for each array, and a directory.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "io/input_file.hpp"

namespace skepu::detail {

/// The arrays of an archive, by their names without ".npy". Other members are ignored.
class ZipArchive {
 public:
  /// Reads the directory. Throws IoError if it is damaged, or lists no array.
  explicit ZipArchive(SharedRawFile raw);

  bool has(const std::string& array) const { return entries_.contains(array); }

  /// An empty name stands for the only array. Throws IoError if there is no such array, or if all
  /// that were opened together claim more than `unpackLimit`.
  InputFile open(const std::string& array);

 private:
  /// An array's record in the directory.
  struct Entry {
    ZipMember member;  ///< Its offset is still that of the local header.
    std::size_t flags = 0, method = 0;
  };

  void readDirectory();
  std::string names() const;

  SharedRawFile raw_;
  std::size_t mayUnpack_;
  std::map<std::string, Entry> entries_;
};

/// An array to be written: the header of its .npy file, and the elements that follow it.
struct ArrayToZip {
  std::string name, header;
  std::string_view elements;
};

/// Writes an archive without compression, as `numpy.savez` does.
void writeZip(std::ostream& os, std::span<const ArrayToZip> arrays);

}  // namespace skepu::detail

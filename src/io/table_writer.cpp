// Writing tables: a line for each row, with no names. Every value reads back exactly.
#include <array>
#include <ostream>

#include "io/compression.hpp"
#include "io/numbers.hpp"
#include "io/table_cells.hpp"
#include "skepu/io/formats.hpp"
#include "skepu/runtime/files.hpp"

namespace skepu::detail {

void writeTable(const std::string& path, const DenseView& array, char delimiter) {
  const std::size_t rows = array.extents[0];
  const std::size_t cols = array.extents.size() == 2 ? array.extents[1] : 1;
  const auto refuse = [&](const char* cause) { throwFileError("save", path, cause); };
  if (array.type.parts == 2) refuse("a table holds no complex numbers. Use .npy or .mtx");
  if (rows == 0 || cols == 0) refuse("a table with no values has no shape. Use .npy or .mtx");
  if (delimiter != ',' && delimiter != '\t' && delimiter != ' ') {
    refuse("the delimiter must be a comma, a tab or a space");
  }

  const auto print = operationsOn(array.type).print;
  std::array<char, PartOperations::kLongestText> buffer{};
  const auto textAt = [&](std::size_t i) {
    const auto* value = static_cast<const std::byte*>(array.values) + i * array.type.size();
    return std::string_view(buffer.data(), print(buffer.data(), value));
  };
  // A first row of 0, 1, 2 and so on could be taken for the names that pandas gives to columns. So
  // its 0 gets another spelling, which NumPy still reads as the same type.
  const bool isReal = array.type.kind == NumberType::Kind::Real;
  bool looksLikeNames = rows > 1;
  for (std::size_t col = 0; col < cols && looksLikeNames; ++col) {
    looksLikeNames = textAt(col) == std::to_string(col);
  }
  // Likewise, a space shows that "1, 5" is not one number with a decimal comma.
  std::string separator(1, delimiter);
  if (cols == 2 && delimiter == ',') {
    const std::string first(textAt(0));
    if (mayBeOneNumber(first + ',' + std::string(textAt(1)), false)) separator += ' ';
  }

  writeArrayFile(path, [&](std::ostream& os) {
    for (std::size_t row = 0, i = 0; row < rows && os; ++row) {
      for (std::size_t col = 0; col < cols; ++col, ++i) {
        os << (i == 0 && looksLikeNames ? (isReal ? "0.0" : "+0") : textAt(i));
        col + 1 == cols ? os.put('\n') : os << separator;
      }
    }
  });
}

}  // namespace skepu::detail

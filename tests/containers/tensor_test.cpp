// Tensor3 and Tensor4 on the host.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <tuple>

#include "skepu/skepu.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {
namespace {

using skepu::ShapeError;
using skepu::Tensor3;
using skepu::Tensor4;
using skepu::Vector;
using std::tuple;

static_assert(skepu::is_skepu_tensor3<const Tensor3<int>&>::value);
static_assert(skepu::is_skepu_tensor4<Tensor4<int>>::value);
static_assert(skepu::is_skepu_container<Tensor4<int>>::value);
static_assert(!skepu::is_skepu_vector<Tensor3<int>>::value);
static_assert(!skepu::is_skepu_tensor3<Tensor4<int>>::value);
static_assert(skepu::is_skepu_container_proxy<const Tensor4<int>::proxy_type&>::value);
static_assert(std::random_access_iterator<Tensor3<int>::const_iterator>);
static_assert(std::is_nothrow_move_constructible_v<Tensor3<int>>);

template <class Value>
std::string printed(const Value& value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

TEST(TensorTest, ConstructorsGiveShapeAndValues) {
  EXPECT_EQ(Tensor3<int>().size_info(), tuple(0, 0, 0));
  EXPECT_TRUE(holds(Tensor3<int>(1, 2, 1), {0, 0}));
  EXPECT_TRUE(holds(Tensor4<float>(1, 1, 2, 1, 0), {0, 0}));
  const Tensor3<int> three(2, 3, 4, "cube", 7);
  EXPECT_EQ(tuple(three.size_i(), three.size_j(), three.size_k(), three.size_l()),
            tuple(2, 3, 4, 0));
  EXPECT_TRUE(holds(three, std::vector(24, 7)));
  EXPECT_EQ(three.getLabel(), "cube");
  EXPECT_EQ(Tensor4<int>("named").getLabel(), "named");
  const Tensor4<int> none(2, 0, 4, 5);
  EXPECT_TRUE(none.empty());
  EXPECT_EQ(none.size_info(), tuple(2, 0, 4, 5));
  EXPECT_EQ(none.size_l(), 5);
}

TEST(TensorTest, UsesTheCallersStorage) {
  int values[6] = {};
  Tensor3<int>(values + 0, 1, 2, 3, skepu::no_dealloc)(0, 1, 1) = 9;
  EXPECT_EQ(values[4], 9);
  EXPECT_TRUE(holds(Tensor4<int>(new int[2]{3, 4}, 1, 2, 1, 1), {3, 4}));
  EXPECT_THROW(Tensor3<int>(nullptr, 1, 1, 1), skepu::Error);
}

TEST(TensorTest, LastIndexIsFastest) {
  Tensor3<int> three(2, 3, 5, countingFrom(0, 30));
  const Tensor4<int> four(2, 3, 5, 7, countingFrom(0, 210));
  EXPECT_EQ(three(1, 2, 3), 28);
  EXPECT_EQ(three.hostProxy()(1, 0, 2), 17);
  EXPECT_EQ(three(11) + three[12], 23);
  EXPECT_EQ(four(1, 2, 3, 4), 200);
  EXPECT_EQ(four.hostProxy()(1, 1, 2, 3), 157);
  const auto proxy = four.hostProxy();
  EXPECT_EQ(tuple(proxy.stride_1, proxy.stride_2, proxy.stride_3), tuple(105, 35, 7));
  EXPECT_EQ(printed((three.begin() + 28).getIndex()), "Index3D(1, 2, 3)");
  EXPECT_EQ(printed(three.end().getIndex()), "Index3D(2, 0, 0)");
  EXPECT_EQ(printed((four.begin() + 200).getIndex()), "Index4D(1, 2, 3, 4)");
  std::reverse(three.begin(), three.end());
  EXPECT_EQ(three.begin().getParent()(0, 0, 1), 28);
}

TEST(TensorTest, ShapeFollowsTheData) {
  Tensor3<int> a(1, 2, 3, countingFrom(0, 6)), b(3, 2, 1, countingFrom(0, 6)), c = a;
  EXPECT_NE(a, b);
  EXPECT_EQ(a, c);
  c(0, 0, 0) = 5;
  EXPECT_NE(a, c);
  swap(a, b);
  EXPECT_EQ(a.size_info(), tuple(3, 2, 1));
  c = a;
  EXPECT_EQ(c, a);
  c = std::move(b);
  EXPECT_EQ(c.size_info(), tuple(1, 2, 3));
  EXPECT_EQ(b.size_info(), tuple(0, 0, 0));  // NOLINT(bugprone-use-after-move)
  b.init(1, 1, 3, 4);
  b = {7, 8, 9};
  b.resize(2, 2, 1);
  EXPECT_TRUE(holds(b, {7, 8, 9, 0}));
  EXPECT_EQ(b.size_info(), tuple(2, 2, 1));
}

TEST(TensorTest, IsAFlatVectorToo) {
  Tensor4<int> tensor(2, 1, 3, 1, countingFrom(0, 6));
  Vector<int>& flat = tensor;
  flat(4) = 40;
  EXPECT_EQ(tensor(1, 0, 1, 0), 40);
  flat.resize(5);
  EXPECT_EQ(tensor.size_info(), tuple(5, 1, 1, 1));
  const int* storage = tensor.data();
  const Vector<int> taken(std::move(tensor));
  EXPECT_EQ(taken.data(), storage);
  EXPECT_TRUE(holds(taken, {0, 1, 2, 3, 40}));
  EXPECT_EQ(tensor.size_info(), tuple(0, 0, 0, 0));  // NOLINT(bugprone-use-after-move)
}

TEST(TensorTest, RandomizeTakesACount) {
  Tensor3<int> tensor(2, 3, 4);
  std::srand(3);
  tensor.randomize(10, 5);
  std::srand(3);
  EXPECT_TRUE(holds(tensor, tabulate(24, [](std::size_t) { return std::rand() % 5 + 10; })));
}

TEST(TensorTest, MistakesAreNamedAndChangeNothing) {
  Tensor3<int> tensor(1, 2, 1, "cube", 3);
  EXPECT_ERROR(ShapeError, tensor.init(1, 1, 1), "skepu::Tensor3 \"cube\"", "has 2 elements");
  EXPECT_ERROR(ShapeError, (tensor = {1, 2, 3}), "3 values for a 1 x 2 x 1 tensor", "exactly 2");
  EXPECT_ERROR(ShapeError, tensor.randomize(0, 0), "skepu::Tensor3", "their count");
  EXPECT_ERROR(ShapeError, tensor.resize(0, SIZE_MAX, 2), "too many");
  EXPECT_EQ(tensor, Tensor3<int>(1, 2, 1, 3));
  EXPECT_ERROR(ShapeError, Tensor4<int>(1, 2, 3, 4, countingFrom(0, 5)), "skepu::Tensor4",
               "exactly 24");
  EXPECT_ERROR(ShapeError, Tensor4<char>(1 << 16, 1 << 16, 1 << 16, 1 << 16),
               "65536 x 65536 x 65536 x 65536");
}

TEST(TensorTest, PrintsPlanesSideBySide) {
  EXPECT_EQ(printed(Tensor3<int>(3, 2, 2, countingFrom(1, 12))),
            "Tensor3: (3 x 2 x 2)\n"
            "    1     2  |     5     6  |     9    10  | \n"
            "    3     4  |     7     8  |    11    12  | \n\n");
  EXPECT_EQ(printed(Tensor4<int>(2, 2, 3, 1, countingFrom(1, 12))),
            "Tensor4: (2 x 2 x 3 x 1)\n"
            "    1  |     4  | \n    2  |     5  | \n    3  |     6  | \n"
            "---------------------------------\n"
            "    7  |    10  | \n    8  |    11  | \n    9  |    12  | \n"
            "---------------------------------\n\n");
  EXPECT_EQ(printed(Tensor3<int>(2, 1, 0)), "Tensor3: (2 x 1 x 0)\n |  | \n\n");
}

}  // namespace
}  // namespace support

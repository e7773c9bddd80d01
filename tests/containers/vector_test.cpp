#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <list>
#include <numeric>
#include <sstream>

#include "skepu/containers/matrix.hpp"
#include "skepu/containers/vector.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {
namespace {

using skepu::ShapeError;
using skepu::Vector;

static_assert(std::random_access_iterator<Vector<int>::iterator>);
static_assert(std::random_access_iterator<Vector<int>::const_iterator>);
static_assert(std::ranges::random_access_range<const Vector<int>>);
static_assert(std::is_same_v<Vector<bool>::reference, bool&>);
static_assert(std::is_same_v<Vector<int>::proxy_type, skepu::Vec<int>>);
static_assert(std::is_nothrow_move_constructible_v<Vector<int>>);
static_assert(!std::is_convertible_v<std::size_t, Vector<int>>);
static_assert(skepu::is_skepu_container<const Vector<int>&>::value);
static_assert(!skepu::is_skepu_container<std::vector<int>>::value);
static_assert(skepu::is_skepu_container_proxy<const skepu::MatRow<int>&>::value);
static_assert(skepu::is_skepu_vector<Vector<int>>::value);
static_assert(!skepu::is_skepu_matrix<Vector<int>>::value);

TEST(VectorTest, IsFilledWithZeroOrAValue) {
  EXPECT_TRUE(Vector<int>().empty());
  EXPECT_TRUE(Vector<int>(0).empty());
  EXPECT_TRUE(holds(Vector<int>(3), {0, 0, 0}));
  EXPECT_TRUE(holds(Vector<int>(2, 0), {0, 0}));
  EXPECT_TRUE(holds(Vector<double>(2.f, 7), {7, 7}));
  EXPECT_TRUE(holds(Vector<int>{5}, {5}));
}

TEST(VectorTest, LargeStorageIsFilledEveryTime) {
  constexpr std::size_t kMany = 3'000'001;
  Vector<float> v(kMany);
  EXPECT_TRUE(holds(v, std::vector<float>(kMany, 0.f)));
  for (const float value : {-0.f, 1.5f, 0.f}) {
    v.fill(value);
    EXPECT_TRUE(holds(v, std::vector<float>(kMany, value)));
  }
}

TEST(VectorTest, LargeAndOverAlignedElementsAreFilled) {
  struct alignas(128) Huge {
    int entry[10'240];
  } huge{};
  huge.entry[10'239] = 7;
  const Vector<Huge> v(5, huge);
  EXPECT_EQ(v(4).entry[10'239], 7);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(v.data()) % 128, 0u);
}

TEST(VectorTest, CopiesAnyRange) {
  const std::list<double> list{1, 2, 3};
  const int array[] = {1, 2, 3};
  std::istringstream text("1 2 3");
  EXPECT_TRUE(holds(Vector<int>(list), {1, 2, 3}));
  EXPECT_TRUE(holds(Vector<int>(list.begin(), list.end()), {1, 2, 3}));
  EXPECT_TRUE(holds(Vector<int>(std::span(array)), {1, 2, 3}));
  EXPECT_TRUE(holds(Vector<int>(array, array + 3), {1, 2, 3}));
  EXPECT_TRUE(holds(Vector<int>(std::istream_iterator<int>(text), std::istream_iterator<int>()),
                    {1, 2, 3}));
  EXPECT_TRUE(holds(Vector<int>(Vector<float>{1, 2, 3}), {1, 2, 3}));
  EXPECT_TRUE(Vector<bool>(std::vector<bool>{false, true})(1));
}

TEST(VectorTest, WrapsAnArrayWithNoCopy) {
  int* owned = new int[2]{1, 2};
  const Vector<int> owner(owned, 2);
  EXPECT_EQ(owner.data(), owned);

  int array[2] = {1, 2};
  Vector<int> borrower(array, 2, skepu::no_dealloc);
  borrower = {3, 4};
  EXPECT_EQ(array[1], 4);
  borrower = owner;
  EXPECT_EQ(array[1], 2);
  borrower.fill(9);
  EXPECT_EQ(array[1], 9);
}

TEST(VectorTest, RefusesANullPointerAndAnImpossibleSize) {
  EXPECT_ERROR(ShapeError, Vector<int>(nullptr, 3), "null", "3 elements");
  EXPECT_TRUE(Vector<int>(nullptr, 0).empty());
  EXPECT_ERROR(ShapeError, Vector<int>(static_cast<std::size_t>(-1)), "negative");
  Vector<int> v{1};
  EXPECT_ERROR(ShapeError, v.resize(static_cast<std::size_t>(-5)), "negative");
  EXPECT_TRUE(holds(v, {1}));
}

TEST(VectorTest, CopyIsDeepAndMoveEmptiesTheSource) {
  Vector<int> a{1, 2}, b(a), c{7, 8, 9};
  c = a;
  a(0) = 5;
  EXPECT_TRUE(holds(b, {1, 2}));
  EXPECT_TRUE(holds(c, {1, 2}));
  Vector<int> moved(std::move(a));
  EXPECT_EQ(a.size(), 0u);  // NOLINT(bugprone-use-after-move)
  b = std::move(moved);
  EXPECT_EQ(moved.size(), 0u);  // NOLINT(bugprone-use-after-move)
  b = std::as_const(b);
  EXPECT_TRUE(holds(b, {5, 2}));
  b = {1, 2, 3};
  b.swap(c);
  EXPECT_TRUE(holds(c, {1, 2, 3}));
}

TEST(VectorTest, InitNeedsAnEmptyVectorAndResizeKeepsTheLeadingElements) {
  Vector<int> v("weights");
  v.init(2, 4);
  EXPECT_ERROR(ShapeError, v.init(3), "\"weights\"", "2 elements", "resize");
  v.resize(4);
  EXPECT_TRUE(holds(v, {4, 4, 0, 0}));
  v.resize(1);
  v.resize(2, v(0));
  EXPECT_TRUE(holds(v, {4, 4}));
  v.resize(0);
  v.init(1);
  EXPECT_TRUE(holds(v, {0}));
}

TEST(VectorTest, ReportsItsExtentsAndLabel) {
  Vector<int> v(3, "name", 8);
  EXPECT_EQ(std::tuple(v.size_i(), v.size_j(), v.size_k(), v.size_l(), v.total_cols()),
            std::tuple(3u, 0u, 0u, 0u, 3u));
  EXPECT_EQ(v.size_info(), std::tuple(3u));
  EXPECT_EQ(v.getLabel(), "name");
  EXPECT_FALSE(Vector<int>(3).hasLabel());
  EXPECT_EQ(&v.getParent(), &v);
  EXPECT_EQ(v.hostProxy().size, 3u);
  EXPECT_EQ(v.getAddress()[2], 8);
}

TEST(VectorTest, AtChecksTheRange) {
  const Vector<int> v{1, 2, 3};
  EXPECT_EQ(v.at(2), 3);
  EXPECT_ERROR(ShapeError, v.at(3), "index 3", "0 to 2");
  EXPECT_ERROR(ShapeError, v.at(static_cast<std::size_t>(-1)), "index -1");
  EXPECT_ERROR(ShapeError, Vector<int>().at(0), "init");
}

TEST(VectorTest, EqualityComparesLengthsAndValues) {
  EXPECT_TRUE((Vector<float>{0.f, 1}) == (Vector<float>{-0.f, 1}));
  EXPECT_TRUE((Vector<int>{1, 2}) != (Vector<int>{1, 3}));
  EXPECT_TRUE((Vector<int>{1, 2}) != (Vector<int>{1, 2, 0}));
}

TEST(VectorTest, IteratorsServeTheStandardAlgorithms) {
  std::vector<int> expected = randomValues<int>(1000);
  Vector<int> v(expected);
  std::sort(v.begin(), v.end());
  std::ranges::sort(expected);
  EXPECT_TRUE(holds(v, expected));
  EXPECT_EQ(std::ranges::lower_bound(v, 0) - v.cbegin(),
            std::ranges::lower_bound(expected, 0) - expected.begin());
  std::ranges::reverse(v);
  EXPECT_TRUE(std::equal(expected.rbegin(), expected.rend(), v.cbegin(), v.cend()));
  std::iota(v.begin(), v.end(), 0);
  for (int& x : v) ++x;
  EXPECT_TRUE(holds(v, countingFrom(1, 1000)));
}

TEST(VectorTest, IteratorKnowsItsPlace) {
  Vector<int> v{10, 20, 30, 40};
  auto it = v.begin() + 1;
  EXPECT_EQ(std::tuple(*it, it[1], it(2)), std::tuple(20, 30, 40));
  EXPECT_EQ(it.getIndex().i, 1u);
  EXPECT_EQ(it.size(), 3u);
  EXPECT_EQ(&it.getParent(), &v);
  EXPECT_EQ(it.getAddress(), v.data() + 1);
  EXPECT_TRUE(it.begin() == it && it < v.cend());
  EXPECT_EQ(*it++, 20);
  EXPECT_EQ(*it--, 30);
}

TEST(VectorTest, RandomizeTakesACountAndDrawsOnceForEachElement) {
  std::srand(5);
  const auto expected = tabulate(100, [](std::size_t) { return std::rand() % 3 + 10; });
  std::srand(5);
  Vector<int> v(100);
  v.randomize(10, 3);
  EXPECT_ERROR(ShapeError, v.randomize(5, 0), "randomize(5, 0)");
  EXPECT_TRUE(holds(v, expected));
}

TEST(VectorTest, PrintsAsSkepuDoes) {
  std::ostringstream text;
  text << Vector<int>{1, 2, 3} << '|' << Vector<int>();
  EXPECT_EQ(text.str(), "3.... 1 2 3 |0.... ");
}

}  // namespace
}  // namespace support

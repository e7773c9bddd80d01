// Every routine with every option: one core agrees with OpenBLAS, and the other back ends have the
// bits of one core. Whole containers are compared, so a write beside the elements shows too.
#include <cmath>
#include <limits>
#include <vector>

#include "lib/blas/problem.hpp"
#include "support/checks.hpp"

namespace blas_test {
namespace {

struct Case {
  Arguments call;
  std::size_t spare;
};

bool isAmong(Routine routine, Routine first, Routine last) {
  return first <= routine && routine <= last;
}

/// The call with each choice of the options that its routine has.
std::vector<Arguments> variantsOf(const Arguments& plain) {
  std::vector<Arguments> calls{plain};
  const auto vary = [&calls](const auto&... changes) {
    for (const Arguments& call : std::vector(calls)) (changes(calls.emplace_back(call)), ...);
  };
  const Routine routine = plain.routine;
  if (routine >= Routine::Syr) vary([](Arguments& call) { call.uplo = blas::Uplo::Lower; });
  if (routine >= Routine::Trmv) {
    vary([](Arguments& call) { call.op = blas::Op::Trans; },
         [](Arguments& call) { call.op = blas::Op::ConjTrans; });
    vary([](Arguments& call) { call.diag = blas::Diag::Unit; });
  }
  if (isAmong(routine, Routine::Ger, Routine::Geru)) {
    vary([](Arguments& call) { call.m = call.n / 2; },
         [](Arguments& call) { call.m = call.n + 5; });
  }
  if (routine == Routine::Axpby || isAmong(routine, Routine::Symv, Routine::Hemv)) {
    vary([](Arguments& call) { call.alpha = 0; });
    vary([](Arguments& call) { call.beta = 0; }, [](Arguments& call) { call.beta = 1; });
  }
  if (routine == Routine::Rotm) {
    vary([](Arguments& call) { call.param[0] = -2; }, [](Arguments& call) { call.param[0] = 0; },
         [](Arguments& call) { call.param[0] = 1; });
  }
  return calls;
}

using Sizes = std::initializer_list<std::size_t>;

struct Layout {
  int incx, incy;
  std::size_t spare;  ///< With none, a vector ends at its last element.
};

std::vector<Case> casesOf(Sizes lengths, Sizes orders, std::initializer_list<Layout> layouts) {
  std::vector<Case> cases;
  for (std::size_t i = 0; i < std::size(kNames); ++i) {
    const auto routine = static_cast<Routine>(i);
    for (const std::size_t n : routine < Routine::Ger ? lengths : orders) {
      for (const auto& [incx, incy, spare] : layouts) {
        for (const Arguments& call : variantsOf({routine, n, incx, incy})) {
          cases.push_back({call, spare});
        }
      }
    }
  }
  return cases;
}

template <class T>
Problem<DComplex> widened(const Problem<T>& p) {
  Problem<DComplex> wide{p, skepu::Vector<DComplex>(p.x.begin(), p.x.end()),
                         skepu::Vector<DComplex>(p.y.begin(), p.y.end())};
  wide.a = skepu::Matrix<DComplex>(p.a.total_rows(), p.a.total_cols(),
                                   std::vector<DComplex>(p.a.begin(), p.a.end()));
  if (!blas::kIsComplex<T>) wide.alpha.im = wide.beta.im = 0;
  return wide;
}

/// Within a few roundings of the expected values, or of a sum of `terms` random ones.
template <class T, class Actual>
testing::AssertionResult areNear(std::span<const Actual> actual, std::span<const DComplex> expected,
                                 std::size_t terms) {
  const double rounding = 16 * std::numeric_limits<blas::real_type<T>>::epsilon();
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double scale = cplx::abs1(expected[i]) + std::sqrt(static_cast<double>(terms));
    if (!(cplx::abs1(DComplex(actual[i]) - expected[i]) <= rounding * scale)) {
      return testing::AssertionFailure() << actual[i] << " at " << i << " is not " << expected[i];
    }
  }
  return testing::AssertionSuccess();
}

template <class T>
void compareWithOpenBlas() {
  const OnBackend oneCore(support::kCpu);
  for (const auto& [call, spare] : casesOf(
           {0, 1, 2, 3, 33, 1025}, {0, 1, 2, 31, 32, 33, 70},
           {{1, 1, 0}, {1, 1, 3}, {-1, 1, 0}, {2, -3, 0}, {-3, 2, 0}, {-2, -2, 1}, {3, 2, 7}})) {
    Problem<T> ours = randomProblem<T>(call, spare);
    Problem<DComplex> theirs = widened(ours);
    perform(ours);
    performInOpenBlas(theirs);
    SCOPED_TRACE(testing::Message() << call << " spare=" << spare);
    const std::size_t terms = call.routine >= Routine::Symv ? call.n : 1;
    ASSERT_TRUE((areNear<T, T>(ours.x.read(), theirs.x.read(), terms)));
    ASSERT_TRUE((areNear<T, T>(ours.y.read(), theirs.y.read(), terms)));
    ASSERT_TRUE((areNear<T, T>(ours.a.read(), theirs.a.read(), terms)));
    ASSERT_TRUE((areNear<T, DComplex>({&ours.result, 1}, {&theirs.result, 1}, call.n)));
  }
}

TEST(BlasReferenceTest, RealRoutinesAgreeWithOpenBlas) {
  REQUIRE(needOpenBlas());
  compareWithOpenBlas<double>();
}

TEST(BlasReferenceTest, ComplexRoutinesAgreeWithOpenBlas) {
  REQUIRE(needOpenBlas());
  compareWithOpenBlas<FComplex>();
}

class BlasBitsTest : public support::BackendTest {
 protected:
  template <class T>
  static void compareWithOneCore(const std::vector<Case>& cases) {
    for (const auto& [call, spare] : cases) {
      Problem<T> here = randomProblem<T>(call, spare);
      Problem<T> expected = here;
      const OnBackend oneCore(support::kCpu);
      perform(expected);
      const OnBackend tested(spec());
      perform(here);
      SCOPED_TRACE(testing::Message() << call << " spare=" << spare);
      ASSERT_TRUE(support::sameElements<T>(here.x.read(), expected.x.read()));
      ASSERT_TRUE(support::sameElements<T>(here.y.read(), expected.y.read()));
      ASSERT_TRUE(support::sameElements<T>(here.a.read(), expected.a.read()));
      ASSERT_TRUE(support::sameBits(here.result, expected.result));
    }
  }
};
INSTANTIATE_FOR(support::everyBackend(), BlasBitsTest);

TEST_P(BlasBitsTest, SmallCallsHaveTheBitsOfOneCore) {
  const auto cases = casesOf({0, 1, 1025}, {0, 37}, {{1, 1, 0}, {-3, 2, 0}, {2, -1, 3}});
  compareWithOneCore<double>(cases);
  compareWithOneCore<FComplex>(cases);
}

TEST_P(BlasBitsTest, LargeCallsHaveTheBitsOfOneCore) {
  std::vector<Case> cases;
  for (std::size_t i = 0; i < std::size(kNames); ++i) {
    const auto routine = static_cast<Routine>(i);
    const std::size_t n = routine < Routine::Ger ? 150'001 : 301;
    cases.push_back({{routine, n}, 1});
  }
  compareWithOneCore<double>(cases);
  for (Case& each : cases) each = {{each.call.routine, each.call.n, -2, 1}, 0};
  compareWithOneCore<FComplex>(cases);
}

}  // namespace
}  // namespace blas_test

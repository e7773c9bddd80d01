// Functions and uniforms that hold pointers: to the host, where no device may follow, or to a
// device.
#include <cfenv>
#include <functional>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace held_pointer_test {

using skepu::BackendError;
using skepu::Vector;
using namespace support;

struct Table {
  int scale;  // And padding.
  const int* values;
  std::size_t size;
};

SKEPU_FUNCTION int lookUp(int x, Table table) { return table.scale * table.values[x % table.size]; }
SKEPU_FUNCTION int follow(const int* x) { return *x; }

struct AddWithOffset {
  SKEPU_FUNCTION int operator()(int a, int b) const { return a + b + *offset; }
  const int* offset;
};

/// Calls `use` on a Map that captures `values`.
template <class Use>
void withCapture(const int* values, const Use& use) {
  auto map = skepu::Map(SKEPU_LAMBDA((int x) { return values[x % 3]; }));
  use(map);
}

struct Model {
  skepu::BackendSpec scale(const skepu::BackendSpec& spec, Vector<int>& v) const {
    const Model* self = this;  // As capturing a member does, of which nvcc warns.
    auto map = skepu::Map(SKEPU_LAMBDA((int x) { return self->factor * x; }));
    map.setBackend(spec)(v, v);
    return map.lastBackend();
  }
  int factor;
};

/// Calls the Map with the data on a device, where `Auto` would run it.
struct OnAuto {
  template <class Map>
  void operator()(Map& map) const {
    map.setBackend(kAuto)(*v, *v);
    *used = map.lastBackend().getType();
    *explanation = map.explain();
  }
  Vector<int>* v;
  skepu::Backend::Type* used;
  std::string* explanation;
};

struct OnCuda {
  template <class Map>
  void operator()(Map& map) const {
    map.setBackend(kCuda)(*v, *v);
  }
  Vector<int>* v;
};

class DeviceHeldPointerTest : public DeviceTest {
 protected:
  static constexpr std::size_t kCount = 1 << 22;

  /// Ones that only the device has, so that `Auto` would keep a call there.
  static Vector<int> onDevice() {
    Vector<int> v(kCount, -1);
    skepu::Map(std::negate<int>()).setBackend(kCuda)(v, v);
    skepu::resetTransferStats();
    return v;
  }

  const std::vector<int> table{10, 20, 30};
};

TEST_F(DeviceHeldPointerTest, AutoKeepsACapturedHostPointerOnTheHost) {
  Vector<int> v = onDevice();
  skepu::Backend::Type used = kAuto;
  std::string explanation;
  withCapture(table.data(), OnAuto{&v, &used, &explanation});
  EXPECT_TRUE(used == kCpu || used == kOpenMP);
  EXPECT_TRUE(mentions(explanation, {"pointer to host memory", "as a proxy"}));
  EXPECT_TRUE(holds(v, std::vector<int>(kCount, 20)));

  v = onDevice();
  EXPECT_NE(Model{7}.scale(kAuto, v).getType(), kCuda);
  EXPECT_TRUE(holds(v, std::vector<int>(kCount, 7)));
}

TEST_F(DeviceHeldPointerTest, CudaRefusesAHostPointerBeforeAnyLaunch) {
  Vector<int> v = onDevice(), inContainer(table);
  const int* kept = inContainer.data();
  skepu::Map(std::negate<int>()).setBackend(kCuda)(inContainer, inContainer);  // Closes its page.
  skepu::resetTransferStats();
  auto byUniform = skepu::Map<1>(skepu::fn<lookUp>).setBackend(kCuda);
  const Table onHost{1, table.data(), 3};
  const auto sum = skepu::Reduce(std::plus<int>()).setBackend(kCuda);
  const char* cause = "pointer to host memory";
  EXPECT_ERROR(BackendError, withCapture(table.data(), OnCuda{&v}), "cannot run on CUDA", cause);
  EXPECT_ERROR(BackendError, withCapture(kept, OnCuda{&v}), cause);
  EXPECT_ERROR(BackendError, Model{7}.scale(kHybrid, v), cause);
  EXPECT_ERROR(BackendError, byUniform(v, v, onHost), cause);
  EXPECT_ERROR(BackendError, sum(byUniform.lazy(v, onHost)), cause);
  const AddWithOffset op{table.data()};
  EXPECT_ERROR(BackendError, skepu::Reduce(op).setBackend(kCuda)(v), cause);
  EXPECT_EQ(skepu::transferStats().launches, 0U);
  EXPECT_EQ(sum(v), static_cast<int>(kCount));
}

TEST_F(DeviceHeldPointerTest, DevicePointersAndCountsPass) {
  const Vector<int> onItsDevice(table);
  Vector<int> v(countingFrom(0, 4));
  const auto first = skepu::BackendSpec(kCuda).setDeviceList({0});
  skepu::setGlobalBackendSpec(first);
  auto byUniform = skepu::Map<1>(skepu::fn<lookUp>);
  byUniform(v, v, Table{2, onItsDevice.deviceRead(), 3});
  skepu::restoreDefaultGlobalBackendSpec();
  EXPECT_EQ(byUniform.lastBackend().getType(), kCuda);
  EXPECT_TRUE(holds(v, {20, 40, 60, 20}));
  withCapture(onItsDevice.deviceRead(), OnCuda{&v});
  EXPECT_TRUE(holds(v, {30, 20, 10, 30}));
}

TEST_F(DeviceHeldPointerTest, AutoTakesEvenASmallCallToTheDeviceThatItPointsInto) {
  const Vector<int> onItsDevice(table);
  const auto byUniform = skepu::Map<1>(skepu::fn<lookUp>);
  for (int call = 0; call < 10; ++call) {
    Vector<int> v(countingFrom(0, 4));
    EXPECT_TRUE(holds(byUniform(v, v, Table{2, onItsDevice.deviceRead(), 3}), {20, 40, 60, 20}));
    EXPECT_TRUE(mentions(byUniform.explain(), {"ran on CUDA", "pointer to device memory"}));
  }
}

TEST_F(DeviceHeldPointerTest, AutoKeepsElementsThatPointToTheHostThere) {
  const Vector<const int*> pointers(std::vector(kCount, &table[2]));
  Vector<int> v = onDevice();
  auto map = skepu::Map(skepu::fn<follow>).setBackend(kAuto);
  map(v, pointers);
  EXPECT_TRUE(mentions(map.explain(), {"elements point to host memory"}));
  EXPECT_TRUE(holds(v, std::vector<int>(kCount, 30)));
}

TEST_F(DeviceHeldPointerTest, AutoKeepsAnotherRoundingModeOnTheHost) {
  Vector<int> v = onDevice();
  auto negate = skepu::Map(std::negate<int>()).setBackend(kAuto);
  negate(v, v);
  EXPECT_EQ(negate.lastBackend().getType(), kCuda);
  std::fesetround(FE_UPWARD);
  negate(v, v);
  std::fesetround(FE_TONEAREST);
  EXPECT_NE(negate.lastBackend().getType(), kCuda);
}

}  // namespace held_pointer_test

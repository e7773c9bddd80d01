// Letting a forked child use containers whose newest values were on a device.
#pragma once

namespace skepu::detail {

/// From now on, each `fork` first brings those values to the host, since the child cannot use CUDA.
/// The devices keep their copies, so the parent's next call uploads nothing.
void saveDeviceDataAtForks();

}  // namespace skepu::detail

#include "exec/select/missed_gpu.hpp"

#include <algorithm>
#include <cmath>

#include "device/faults/failure.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/log.hpp"
#include "tune/built_in.hpp"

namespace skepu::detail {

void noteMissedGpu(const AutoRequest& request, Site& site, Learned& learned, const Load& load,
                   double time) {
  constexpr double kLeastTime = 50, kGainToReport = 1e6;
  if (time < kLeastTime) return;
  const std::int64_t now = clockOfAuto.load()();
  const auto sinceLastCall = static_cast<double>(now - learned.endOfLastCall.exchange(now)) - time;
  // The data must cross the bus only as far as the program can have touched it between the calls.
  const double transfers =
      std::min(builtInBus().down.at(load.bytes), 2 * std::max(sinceLastCall, 0.0));
  const double gain = time - transfers -
                      likelyTimes(request.form, Option::onDevices(1), load, learned.cost()).total();
  if (gain <= 0 || (site.missedGain += gain) < kGainToReport) return;
  if (site.missedGain.exchange(-HUGE_VAL) < 0 || devicesAreLost() || deviceList().devices.empty())
    return;
  const Settings& settings = request.call.settings;
  log(LogLevel::Warning,
      concat(settings.title(), " (", settings.options.file, ':', settings.options.line,
             ") would have saved over a second on a GPU, but cannot run on one: ",
             whyNotOnGpu(request.call.gpu), '.'));
}

}  // namespace skepu::detail

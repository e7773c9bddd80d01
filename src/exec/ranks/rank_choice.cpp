#include "exec/ranks/rank_choice.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "runtime/immortal.hpp"
#include "runtime/rank_info.hpp"

namespace skepu::detail {
namespace {

/// What the ranks last agreed on for calls of one place and size. It changes only after a status
/// exchange, so it is the same on every rank.
struct LastAgreed {
  std::uint64_t key = 0;
  Option option{};
  int exchangesLeft = 0;  ///< For so many more calls rank 0 announces its choice.
};

std::uint64_t keyOf(const Call& call, Form form) {
  const Settings& settings = call.settings;
  return Digest()
      .add(settings.skeleton, settings.options.line, form, std::bit_width(call.iterations))
      .value();
}

/// Only one thread makes collective calls. A key that displaces another only costs an exchange.
LastAgreed& slotFor(std::uint64_t key) {
  static constinit std::array<LastAgreed, 512> slots;
  return slots[key % slots.size()];
}

/// Gives every rank the `option` of rank 0.
Option announce(Collective& collective, Option option) {
  static const Immortal<Bytes> bytes;
  bytes->clear();
  if (rankInfo().rank == 0) kConcatenate(*bytes, std::as_bytes(std::span(&option, 1)));
  collective.agree(*bytes, kConcatenate);
  std::memcpy(&option, bytes->data(), sizeof(option));
  return option;
}

}  // namespace

void chooseWithRanks(const Call& own, Form form, Collective& collective, RunChoice run) {
  // Calls on different data may take turns at one place. Their choice then never settles.
  constexpr int kCallsToSettle = 8;
  const std::uint64_t key = keyOf(own, form);
  LastAgreed& last = slotFor(key);
  const auto agreeOn = [&](const Option& proposed) {
    const Option option = announce(collective, proposed);
    last = {key, option,
            last.key != key         ? 0
            : option != last.option ? kCallsToSettle
                                    : last.exchangesLeft - 1};
  };

  const bool isAnnounced = last.key != key || last.exchangesLeft > 0;
  if (isAnnounced && rankInfo().rank == 0) {
    return chooseAndRun(own, form, nullptr, [&](const Choice& choice) {
      agreeOn(optionOf(choice));
      run(choice);
    });
  }
  if (isAnnounced) agreeOn({});
  if (last.option == Option::oneCore() && goesStraightToOneCore(own, form)) {
    run({Backend::Type::CPU});
  } else {
    Agreement agreement{last.option};
    chooseAndRun(own, form, &agreement, [&](const Choice& choice) {
      collective.flag = agreement.isOutdated;
      run(choice);
    });
  }
  if (collective.flag) last.exchangesLeft = 1;
}

}  // namespace skepu::detail

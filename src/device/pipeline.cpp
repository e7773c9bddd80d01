#include "device/pipeline.hpp"

#include <exception>
#include <utility>

#include "device/observe/observer.hpp"

namespace skepu::detail {
namespace {

constexpr std::size_t kPiece = StagingRing::kLongestPiece;
// The newest chunk may still be computing. Waiting for its results would hold up the next upload.
constexpr std::size_t kDownloadLag = 2;

}  // namespace

Pipeline::Pipeline(Device& device, std::size_t buffers) : device_(device), chunks_(buffers) {
  for (Chunk& chunk : chunks_) {
    chunk = {device.makeEvent(), device.makeEvent(), device.makeEvent(), {}};
    // An allocation takes effect on the main queue.
    device.queue(QueueKind::Main).record(*chunk.downloaded);
  }
}

Pipeline::~Pipeline() {
  if (isIdle_) return;
  const auto attempt = [](const auto& wait) {
    try {
      wait();
    } catch (const std::exception&) {
      // An exception is already on its way, and this one is of the same fault.
    }
  };
  attempt([&] { device_.queue(QueueKind::Up).wait(); });
  attempt([&] { device_.queue(QueueKind::Down).wait(); });
  attempt([&] { device_.staging(QueueKind::Down).finish(); });
}

void Pipeline::queuePiece(QueueKind kind, std::vector<Transfer>& transfers) {
  Transfer& transfer = transfers.back();
  transfer.bypassesCaches = transfer.run >= kPiece;  // A quarter quicker, on 16 Xeon cores.
  const bool isDirect = transfer.isPinned && transfer.runs == 1 && transfer.taken == 0;
  const Transfer piece = transfer.take(isDirect ? transfer.run : kPiece);
  if (transfer.isDone()) transfers.pop_back();
  Queue& queue = device_.queue(kind);
  const Route route = kind == QueueKind::Up ? Route::ToDevice : Route::ToHost;
  observeCopy(device_, kind, route, piece.span(), [&] {
    if (kind == QueueKind::Up) {
      isDirect ? queue.copy(piece.device, piece.host, piece.run)
               : device_.staging(kind).upload(queue, piece);
    } else {
      isDirect ? queue.copy(piece.host, piece.device, piece.run)
               : device_.staging(kind).download(queue, piece);
    }
  });
  countTransfer(route, piece.span());
}

void Pipeline::continueDownload() {
  Chunk& chunk = chunks_[retired_ % chunks_.size()];
  Queue& down = device_.queue(QueueKind::Down);
  down.await(*chunk.computed);
  if (!chunk.downloads.empty()) queuePiece(QueueKind::Down, chunk.downloads);
  if (!chunk.downloads.empty()) return;
  down.record(*chunk.downloaded);
  ++retired_;
}

void Pipeline::push(std::vector<Transfer> uploads, FunctionRef<void()> launch,
                    std::vector<Transfer> downloads) {
  isIdle_ = false;
  while (retired_ + chunks_.size() <= pushed_) continueDownload();
  Chunk& chunk = chunks_[nextBuffer()];
  Queue& up = device_.queue(QueueKind::Up);
  Queue& main = device_.queue(QueueKind::Main);
  up.await(*chunk.downloaded);
  // The two directions take turns, piece by piece, so that neither idles while the host stages.
  while (!uploads.empty() || retired_ + kDownloadLag <= pushed_) {
    if (!uploads.empty()) queuePiece(QueueKind::Up, uploads);
    if (retired_ + kDownloadLag <= pushed_) continueDownload();
  }
  up.record(*chunk.uploaded);
  main.await(*chunk.uploaded);
  launch();
  main.record(*chunk.computed);
  chunk.downloads = std::move(downloads);
  ++pushed_;
}

void Pipeline::finish() {
  while (retired_ < pushed_) continueDownload();
  device_.staging(QueueKind::Down).finish();
  device_.queue(QueueKind::Down).wait();  // Which has awaited all the rest.
  isIdle_ = true;
}

}  // namespace skepu::detail

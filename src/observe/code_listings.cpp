#include "observe/code_listings.h"

#include <fmt/core.h>

#include <map>

#include "codecache/code_cache.h"
#include "model/method_label.h"
#include "observe/method_text.h"
#include "tiering/compile_queue.h"
#include "tiering/control.h"

namespace hearth {

std::string body_listing() {
  constexpr int kInUse = 0;
  constexpr int kNotEntrant = 2;
  std::string text;
  for_each_unfreed_body([&](const Body& body) {
    text +=
        fmt::format("{0} {1} {2} {3} [{4:#018x}, {4:#018x} - {5:#018x}]\n", body.compile_id(), hotspot_level_of(&body),
                    body.is_retired ? kNotEntrant : kInUse, dotted_method_text(label_of(body.method())),
                    address_of(body.code()), address_of(body.code()) + body.size());
  });
  return text;
}

std::string queue_listing() {
  std::string text;
  for_each_queued_request([&](const OptimizationRequest& request) {
    text += fmt::format("  {} {}{}\n", level_text(request.level), dotted_method_text(label_of(*request.method)),
                        request.entry_bci ? fmt::format(" @ {}", *request.entry_bci) : "");
  });
  return "Optimizer compile queue:\n" + (text.empty() ? "Empty\n" : text);
}

std::string code_space_map(size_t granularity) {
  constexpr size_t kMostLetters = 64 * kKiB;
  constexpr size_t kLettersPerLine = 64;
  const CodeCacheUsage usage = code_cache_usage();
  granularity = std::clamp(granularity, usage.committed / kMostLetters + 1, usage.capacity);
  std::string letters(usage.committed / granularity + 1, '.');
  std::map<std::string_view, std::pair<size_t, size_t>> totals;
  for_each_unfreed_body([&](const Body& body) {
    const std::string_view kind = body.is_retired       ? "retired"
                                  : body.is_profiling() ? "profiled cold"
                                                        : name_of(body.level());
    ++totals[kind].first;
    totals[kind].second += footprint_of(body.size());
    const size_t offset = body.code() - usage.start;
    for (size_t i = offset / granularity; i <= (offset + body.size() - 1) / granularity && i < letters.size(); ++i) {
      letters[i] = letters[i] == '.' || letters[i] == kind[0] ? kind[0] : '*';
    }
  });
  std::string text = fmt::format("  {:<14} {:>8} {:>12}\n", "kind", "bodies", "bytes");
  for (const auto& [kind, total] : totals)
    text += fmt::format("{} {:<14} {:8} {:12}\n", kind[0], kind, total.first, total.second);
  text += fmt::format(". {:<14} {:8} {:12}\n* several kinds\n\nEach letter is {} bytes.\n", "free", "",
                      usage.capacity - usage.used, granularity);
  for (size_t i = 0; i < letters.size(); i += kLettersPerLine)
    text += fmt::format("{:#018x} {}\n", address_of(usage.start) + i * granularity, letters.substr(i, kLettersPerLine));
  return text;
}

}  // namespace hearth

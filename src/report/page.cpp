#include "report/page.h"

#include <fmt/core.h>

#include <iterator>

#include "report/findings.h"
#include "report/page_text.h"

namespace hearth::report {
namespace {

// A browser stays quick up to these.
constexpr size_t kMostMethods = 100'000;
constexpr size_t kMostPackages = 2'000;
constexpr size_t kMostRows = 10;
constexpr size_t kRoomPerMethod = 512;

// Writes JSON that cannot end the script element around it.
class Json {
 public:
  explicit Json(std::string& out) : out_(out) {}

  void put(uint64_t number) { fmt::format_to(std::back_inserter(out_), "{}", number); }
  void put(std::string_view text) {
    out_ += '"';
    for (const char c : text) {
      if (static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\' || c == '<') {
        out_ += fmt::format("\\u{:04x}", static_cast<int>(c));
      } else {
        out_ += c;
      }
    }
    out_ += '"';
  }
  template <class T>
  void put(const std::optional<T>& value) {
    value ? put(*value) : void(out_ += "null");
  }
  void put(const std::array<uint64_t, kLevelCount>& numbers) {
    list(numbers, [&](uint64_t number) { put(number); });
  }

  template <class... Values>
  void row(const Values&... values) {
    out_ += '[';
    ((put(values), out_ += ','), ...);
    out_.back() = ']';
  }
  template <class Items, class Put>
  void list(const Items& items, Put put_item) {
    out_ += '[';
    for (const auto& item : items) {
      if (out_.back() != '[') out_ += ',';
      put_item(item);
    }
    out_ += ']';
  }
  Json& key(std::string_view name) {
    out_ += fmt::format("{}\"{}\":", out_.back() == '{' ? "" : ",\n", name);
    return *this;
  }

 private:
  std::string& out_;
};

// The Report type of page.js.
void put_report(Json& json, const History& history, std::string_view title) {
  json.key("title").put(title);
  json.key("neededSize").put(needed_cache_size(history));
  json.key("verdict").put(cache_verdict(history));
  json.key("capacity").put(history.capacity);
  json.key("millis").put(history.millis);
  json.key("methodCount").put(history.methods.size());
  json.key("peakBytes").put(history.peak_bytes);
  json.key("evictions").put(history.evictions);
  json.key("deoptimizations").put(history.deoptimizations);
  json.key("levels").list(history.levels, [&](const LevelTotals& each) {
    json.row(kLevelNames[&each - history.levels.data()], each.compilations);
  });
  json.key("timeline").list(history.timeline, [&](const Moment& each) {
    json.row(history.millis ? each.millis : each.events, each.bytes, each.longest_queue, each.evicted_bytes);
  });
  const auto put_tally = [&](const Tally& each) { json.row(each.name, each.amount); };
  json.key("packages").list(bytes_by_package(history, kMostPackages), put_tally);
  json.key("failures").list(failures_by_reason(history, kMostRows), put_tally);
  json.key("loops").list(worst_loops(history, kMostRows), [&](const DeoptimizationLoop& each) {
    json.row(history.name_of(*each.method), each.method->invalidations, each.method->deoptimizations,
             each.site != nullptr
                 ? fmt::format("{} at {}: {}", count_text(each.site->count), each.site->place, each.site->reason)
                 : "");
  });
  json.key("methods").list(notable_methods(history, kMostMethods), [&](const MethodHistory* each) {
    json.row(history.name_of(*each), each->compilations != 0 ? kLevelNames[each->level] : "", each->bytes,
             each->compilations, each->deoptimizations, each->evictions, each->failures, each->micros);
  });
}

}  // namespace

std::string page_of(const History& history, std::string_view title) {
  std::string page = kPageMarkup;
  page.reserve(kMostMethods * kRoomPerMethod);  // Growing would copy it; untouched room costs nothing.
  page += "<script id=\"report\" type=\"application/json\">{";
  Json json(page);
  put_report(json, history, title);
  return page.append("}</script>\n<script>\n").append(kPageScript).append("</script>\n</html>\n");
}

}  // namespace hearth::report

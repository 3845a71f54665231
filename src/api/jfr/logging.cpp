#include "api/jfr/logging.h"

#include "api/natives/library_fields.h"
#include "heap/global_refs.h"
#include "observe/log_outputs.h"
#include "runtime/strings.h"

namespace hearth::jfr {
namespace {

// In the order of the ids.
constexpr char kTagSets[][24] = {"jfr",
                                 "jfr,system",
                                 "jfr,system,event",
                                 "jfr,system,setting",
                                 "jfr,system,bytecode",
                                 "jfr,system,parser",
                                 "jfr,system,metadata",
                                 "jfr,system,streaming",
                                 "jfr,system,throttle",
                                 "jfr,metadata",
                                 "jfr,event",
                                 "jfr,setting",
                                 "jfr,dcmd",
                                 "jfr,startup"};
constexpr int32_t kSystemEvents = 2;
constexpr int32_t kUserEvents = 10;

constinit std::atomic<Ref*> tags[std::size(kTagSets)];

bool is_tag_set(int32_t id) { return static_cast<size_t>(id) < std::size(kTagSets); }

void update_levels() {
  for (size_t id = 0; id < std::size(tags); ++id) {
    if (const Ref* tag = tags[id])
      store_release(tag->field<int32_t>(library_field(tag->cls(), "tagSetLevel").offset), raw(log_level(kTagSets[id])));
  }
}

}  // namespace

void subscribe_log_level(Mutator& /*m*/, Ref tag, int32_t tag_set) {
  if (!is_tag_set(tag_set)) return;
  tags[tag_set] = new_global_root(tag);
  on_log_levels_changed = update_levels;
  update_levels();
}

void log_message(Mutator& m, int32_t tag_set, int32_t level, Ref message) {
  if (message.is_null() || !is_tag_set(tag_set)) return;
  const std::string text = text_of(message);
  const Blocked blocked(m);
  write_log(kTagSets[tag_set], static_cast<LogLevel>(level), text);
}

void log_event(Mutator& m, int32_t level, Handle lines, bool is_system) {
  for (int32_t i = 0; i < lines->length(); ++i)
    log_message(m, is_system ? kSystemEvents : kUserEvents, level, lines->elements<Ref>()[i]);
}

}  // namespace hearth::jfr

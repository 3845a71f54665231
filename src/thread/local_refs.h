#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/function_ref.h"
#include "model/object.h"

namespace hearth {

// One thread's JNI local references: a stack of roots with stable addresses. A native call
// saves `marks`, sets `base` to `top`, and restores `marks` afterwards.
class LocalRefs {
 public:
  struct Marks {
    uint32_t top = 0;
    uint32_t base = 0;
  };

  // `object` is not null.
  Ref* add(Ref object) {
    if (marks.top == chunks_.size() * kChunkSize) return add_when_full(object);
    Ref* root = &at(marks.top++);
    *root = object;
    return root;
  }
  // Also takes the root of a native method's argument.
  void remove(Ref* root) {
    *root = Ref();
    while (marks.top > marks.base && at(marks.top - 1).is_null()) --marks.top;
  }
  // PushLocalFrame and PopLocalFrame. A frame that a native method leaves open ends with the call.
  void push_frame();
  void pop_frame();
  void visit(FunctionRef<void(Ref*)> visit_root);

  Marks marks;

 private:
  static constexpr uint32_t kChunkSize = 256;

  Ref& at(uint32_t index) { return chunks_[index / kChunkSize][index % kChunkSize]; }
  Ref* add_when_full(Ref object);

  std::vector<std::unique_ptr<Ref[]>> chunks_;
  uint32_t hole_cursor_ = 0;
  std::vector<Marks> outer_frames_;  // The marks at each push, with rising tops. Those above `base` are left over.
};

}  // namespace hearth

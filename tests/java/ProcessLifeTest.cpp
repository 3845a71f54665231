#include <jni.h>

namespace {

volatile bool recurses = true;

int recurse() {
  const volatile int kept = recurses ? recurse() : 0;
  return kept;
}

}  // namespace

extern "C" JNIEXPORT jint Java_ProcessLifeTest_00024Job_recurseForever(JNIEnv* /*env*/, jclass /*cls*/) {
  return recurse();
}

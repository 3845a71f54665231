// The native half of Jni.java.
#include <jni.h>

#include <numeric>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

JNIEXPORT jint Java_Jni_mix(JNIEnv* /*env*/, jclass /*cls*/, jint left, jint right) { return left ^ right; }

JNIEXPORT jint Java_Jni_readField(JNIEnv* env, jobject self) {
  static auto* const field = env->GetFieldID(env->GetObjectClass(self), "field", "I");
  return env->GetIntField(self, field);
}

JNIEXPORT jint Java_Jni_callBack(JNIEnv* env, jclass cls, jint count) {
  auto* const twice = env->GetStaticMethodID(cls, "twice", "(I)I");
  jint bits = 0;
  for (jint each = 0; each < count; ++each) bits ^= env->CallStaticIntMethod(cls, twice, each);
  return bits;
}

JNIEXPORT jlong Java_Jni_sumCritical(JNIEnv* env, jclass /*cls*/, jintArray array) {
  const jsize length = env->GetArrayLength(array);
  auto* values = static_cast<jint*>(env->GetPrimitiveArrayCritical(array, nullptr));
  const jlong sum = std::accumulate(values, values + length, jlong{0});
  env->ReleasePrimitiveArrayCritical(array, values, JNI_ABORT);
  return sum;
}

JNIEXPORT jlong Java_Jni_sumCopy(JNIEnv* env, jclass /*cls*/, jintArray array) {
  jint* values = env->GetIntArrayElements(array, nullptr);
  const jlong sum = std::accumulate(values, values + env->GetArrayLength(array), jlong{0});
  env->ReleaseIntArrayElements(array, values, JNI_ABORT);
  return sum;
}

JNIEXPORT jstring Java_Jni_echo(JNIEnv* env, jclass /*cls*/, jstring text) {
  const char* letters = env->GetStringUTFChars(text, nullptr);
  jstring copy = env->NewStringUTF(letters);
  env->ReleaseStringUTFChars(text, letters);
  return copy;
}
}
// NOLINTEND(readability-identifier-naming)

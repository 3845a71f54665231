#include <jni.h>

#include <string>
#include <thread>
#include <vector>

#define NATIVE(Result, name, ...) \
  extern "C" JNIEXPORT Result Java_JniTest_##name([[maybe_unused]] JNIEnv* env, jobject __VA_OPT__(, ) __VA_ARGS__)

namespace {

JavaVM* vm = nullptr;

void run(JNIEnv* env, jobject action) {
  env->CallVoidMethod(action, env->GetMethodID(env->FindClass("java/lang/Runnable"), "run", "()V"));
}

}  // namespace

extern "C" JNIEXPORT jint JNI_OnLoad(JavaVM* loading_vm, void* /*reserved*/) {
  vm = loading_vm;
  JNIEnv* env = nullptr;
  vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_1_8);
  jint (*answer)() = [] { return 42; };
  const JNINativeMethod row{const_cast<char*>("registered"), const_cast<char*>("()I"), reinterpret_cast<void*>(answer)};
  env->RegisterNatives(env->FindClass("JniTest"), &row, 1);
  return JNI_VERSION_1_8;
}

NATIVE(jdouble, sum, jint a, jfloat b, jlong c, jdouble d, jbyte e, jchar f, jshort g, jboolean h, jfloat i, jdouble j,
       jfloat k, jdouble l, jfloat m, jdouble n, jfloat o, jint p, jintArray q) {
  return static_cast<double>(a + c + e + f + g + h + p + env->GetArrayLength(q)) + b + d + i + j + k + l + m + n + o;
}

NATIVE(jint, over_1loaded__I, jint value) { return value; }
NATIVE(jint, over_1loaded___3Ljava_lang_String_2, jarray value) { return env->GetArrayLength(value); }

NATIVE(jobjectArray, calls, jobject target) {
  jclass base = env->GetSuperclass(env->GetObjectClass(target));
  jmethodID id = env->GetMethodID(base, "describe", "(ZBCSIJFDLjava/lang/Object;)Ljava/lang/String;");
  jstring text = env->NewStringUTF("text");
  const jvalue values[] = {{.z = 1},         {.b = -1},   {.c = 65535}, {.s = -2},  {.i = 3},
                           {.j = 1LL << 40}, {.f = 1.5F}, {.d = 2.5},   {.l = text}};
  jobjectArray results = env->NewObjectArray(3, env->GetObjectClass(text), env->CallObjectMethodA(target, id, values));
  env->SetObjectArrayElement(results, 1, env->CallNonvirtualObjectMethodA(target, base, id, values));
  env->SetObjectArrayElement(
      results, 2, env->CallNonvirtualObjectMethod(target, base, id, 1, -1, 65535, -2, 3, 1LL << 40, 1.5F, 2.5, text));
  return results;
}

NATIVE(jobject, construct) {
  jclass base = env->FindClass("JniTest$Base");
  return env->functions->NewObject(env, base, env->GetMethodID(base, "<init>", "(BF)V"), -2, 1.5F);
}

NATIVE(void, fields, jobject target) {
  jclass derived = env->FindClass("JniTest$Derived");
  jfieldID ratio = env->GetFieldID(derived, "ratio", "D");
  jfieldID counter = env->GetStaticFieldID(derived, "counter", "J");
  env->SetDoubleField(target, ratio, 2 * env->GetDoubleField(target, ratio));
  env->SetBooleanField(target, env->GetFieldID(derived, "flag", "Z"), JNI_TRUE);
  env->SetObjectField(target, env->GetFieldID(derived, "link", "Ljava/lang/Object;"), target);
  env->SetStaticLongField(derived, counter, env->GetStaticLongField(derived, counter) + 1);
}

NATIVE(jstring, strings, jstring text) {
  const jchar* units = env->GetStringCritical(text, nullptr);
  const std::vector<jchar> copy(units, units + 3);
  env->ReleaseStringCritical(text, units);
  std::string result;
  for (jstring each : {text, env->NewString(copy.data(), env->GetStringLength(text))}) {
    const char* bytes = env->GetStringUTFChars(each, nullptr);
    result.append(bytes).append("|");
    env->ReleaseStringUTFChars(each, bytes);
  }
  char region[8] = {};
  env->GetStringUTFRegion(text, 1, 2, region);
  return env->NewStringUTF((result + region + "|" + std::to_string(env->GetStringUTFLength(text))).c_str());
}

NATIVE(void, arrays, jintArray numbers, jobject collect) {
  jint* copy = env->GetIntArrayElements(numbers, nullptr);
  run(env, collect);
  copy[0] *= 10;
  env->ReleaseIntArrayElements(numbers, copy, JNI_COMMIT);
  copy[1] *= 10;
  env->ReleaseIntArrayElements(numbers, copy, JNI_ABORT);
  jint first = 0;
  env->GetIntArrayRegion(numbers, 0, 1, &first);
  env->SetIntArrayRegion(numbers, 2, 1, &first);
  auto* pinned = static_cast<jint*>(env->GetPrimitiveArrayCritical(numbers, nullptr));
  pinned[3] *= 10;
  env->ReleasePrimitiveArrayCritical(numbers, pinned, 0);
}

NATIVE(void, misuse, jint kind, jobject argument) {
  jint buffer[8] = {};
  switch (kind) {
    case 0: {
      env->ThrowNew(env->FindClass("java/lang/IllegalStateException"), "thrown");
      jthrowable thrown = env->ExceptionOccurred();
      env->ExceptionClear();
      if (env->ExceptionCheck() == JNI_FALSE) env->Throw(thrown);
      break;
    }
    case 1: env->FindClass("no/Such"); break;
    case 2: env->GetStaticMethodID(env->GetObjectClass(argument), "length", "()I"); break;
    case 3: env->GetFieldID(env->GetObjectClass(argument), "counter", "J"); break;
    case 4: env->GetIntArrayRegion(static_cast<jintArray>(argument), 2, 3, buffer); break;
    case 5: env->SetObjectArrayElement(static_cast<jobjectArray>(argument), 0, argument); break;
    case 6: env->GetStringUTFRegion(static_cast<jstring>(argument), 1, 2, reinterpret_cast<char*>(buffer)); break;
    case 7: env->MonitorExit(argument); break;
    default: env->AllocObject(static_cast<jclass>(argument));
  }
}

NATIVE(jboolean, references, jobject collect) {
  env->PushLocalFrame(4);
  env->PushLocalFrame(1000);
  jobject strong = env->NewGlobalRef(env->NewByteArray(1));
  jweak held = env->NewWeakGlobalRef(strong);
  jweak dropped = env->NewWeakGlobalRef(env->NewByteArray(2));
  for (int i = 0; i < 900; ++i) env->NewByteArray(3);
  jobject kept = env->PopLocalFrame(env->PopLocalFrame(env->NewByteArray(4)));
  run(env, collect);
  bool right = env->IsSameObject(held, strong) && env->IsSameObject(dropped, nullptr) &&
               env->GetArrayLength(static_cast<jarray>(kept)) == 4 &&
               env->GetObjectRefType(held) == JNIWeakGlobalRefType &&
               env->GetObjectRefType(strong) == JNIGlobalRefType && env->GetObjectRefType(kept) == JNILocalRefType;
  env->DeleteGlobalRef(strong);
  run(env, collect);
  right = right && env->NewLocalRef(held) == nullptr;
  env->DeleteWeakGlobalRef(held);
  env->DeleteWeakGlobalRef(dropped);
  return right;
}

NATIVE(jobject, wrap, jobject buffer) {
  auto* bytes = static_cast<char*>(env->GetDirectBufferAddress(buffer));
  return bytes == nullptr ? nullptr : env->NewDirectByteBuffer(bytes + 4, env->GetDirectBufferCapacity(buffer) - 4);
}

NATIVE(jobject, reflect, jobject member) {
  if (env->IsInstanceOf(member, env->FindClass("java/lang/reflect/Field"))) {
    return env->ToReflectedField(env->FindClass("JniTest$Base"), env->FromReflectedField(member), JNI_FALSE);
  }
  return env->ToReflectedMethod(env->FindClass("java/lang/String"), env->FromReflectedMethod(member), JNI_FALSE);
}

NATIVE(jclass, define, jobject loader, jbyteArray bytes) {
  std::vector<jbyte> copy(env->GetArrayLength(bytes));
  env->GetByteArrayRegion(bytes, 0, static_cast<jsize>(copy.size()), copy.data());
  return env->DefineClass(nullptr, loader, copy.data(), static_cast<jsize>(copy.size()));
}

NATIVE(jobject, fromAttachedThread) {
  jobject name = nullptr;
  std::thread([&] {
    JNIEnv* own = nullptr;
    JavaVMAttachArgs arguments{JNI_VERSION_1_8, const_cast<char*>("attached"), nullptr};
    vm->AttachCurrentThread(reinterpret_cast<void**>(&own), &arguments);
    jclass test = own->FindClass("JniTest");
    jmethodID id = own->GetStaticMethodID(test, "threadName", "()Ljava/lang/String;");
    name = own->NewGlobalRef(own->CallStaticObjectMethod(test, id));
    vm->DetachCurrentThread();
  }).join();
  return name;
}

extern "C" JNIEXPORT jboolean Java_JniTest_holdsLocks(JNIEnv* env, jobject self, jobject other) {
  jclass thread = env->FindClass("java/lang/Thread");
  jmethodID holds = env->GetStaticMethodID(thread, "holdsLock", "(Ljava/lang/Object;)Z");
  env->MonitorEnter(other);
  const bool both =
      env->CallStaticBooleanMethod(thread, holds, self) && env->CallStaticBooleanMethod(thread, holds, other);
  env->MonitorExit(other);
  env->DeleteLocalRef(self);
  return both;
}

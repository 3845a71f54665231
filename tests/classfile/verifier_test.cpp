#include "classfile/verifier.h"

#include <gtest/gtest.h>

#include <random>

#include "classfile/class_builder.h"
#include "classfile/instruction.h"
#include "classfile/null_message.h"
#include "classfile/slot_maps.h"

namespace hearth {
namespace {

using enum Bytecode;

// Subject and Sibling extend Base, whose members named "guarded" are protected. Missing cannot be loaded.
struct Hierarchy final : VerifierEnvironment {
  static Answer answer(bool yes) { return yes ? Answer::kYes : Answer::kNo; }
  Answer is_interface(std::string_view name) override {
    ++questions;
    return name == "Missing" ? Answer::kException : answer(name == "Runnable");
  }
  Answer is_subclass(std::string_view name, std::string_view ancestor) override {
    ++questions;
    return answer(ancestor == "Base" && (name == "Subject" || name == "Sibling"));
  }
  Answer is_protected_access(std::string_view holder, std::string_view name, std::string_view /*descriptor*/) override {
    return answer(holder == "Base" && name == "guarded");
  }
  int questions = 0;
};

std::string problem_of(ClassBuilder& b) {
  const BuiltClass built = b.build();
  if (built.parsed.error) return built.error();
  Hierarchy hierarchy;
  return first_line(verify_class(built.file(), hierarchy).message);
}

std::string problem_of(std::string_view descriptor, const Code& code) {
  return problem_of(ClassBuilder().static_method(descriptor, code));
}

TEST(Verifier, ChecksOperandsAndLocals) {
  EXPECT_EQ(problem_of("(JI)J", {{k_lload_0, k_dup2, k_iload_2, k_lshl, k_ladd, k_lreturn}, 5}), "");
  EXPECT_EQ(problem_of("()V", {{k_pop, k_return}}), "Operand stack underflow");
  EXPECT_EQ(problem_of("()V", {{k_lconst_0, k_return}, 1}), "Operand stack overflow");
  EXPECT_EQ(problem_of("()I", {{k_fconst_0, k_iconst_1, k_iadd, k_ireturn}}), "Bad type on operand stack");
  EXPECT_EQ(problem_of("()V", {{k_lconst_0, k_pop, k_return}}), "Bad type on operand stack");
  EXPECT_EQ(problem_of("()V", {{k_lconst_0, k_iconst_0, k_dup_x1, k_return}, 8}), "Bad type on operand stack");
  EXPECT_EQ(problem_of("(J)I", {{k_iload_1, k_ireturn}}), "Bad local variable type");
  EXPECT_EQ(problem_of("(J)J", {{k_iconst_0, k_istore_1, k_lload_0, k_lreturn}}), "Bad local variable type");
  EXPECT_EQ(problem_of("()V", {{k_lconst_0, k_lstore_3, k_return}}), "Local index out of range");
  EXPECT_EQ(problem_of("([Z)I", {{k_aload_0, k_iconst_0, k_baload, k_ireturn}}), "");
  EXPECT_EQ(problem_of("([B)I", {{k_aload_0, k_iconst_0, k_iaload, k_ireturn}}), "Bad type on operand stack");
  EXPECT_EQ(problem_of("([I)V", {{k_aload_0, k_iconst_0, k_aaload, k_return}}), "Bad type on operand stack");
}

TEST(Verifier, ChecksControlFlow) {
  EXPECT_EQ(problem_of("()V", {{k_nop}}), "Control flow falls through code end");
  EXPECT_EQ(problem_of("()V", {{k_sipush, 0}}), "Bad instruction");
  EXPECT_EQ(problem_of("()V", {{k_tableswitch, 0, 0, 0, u4(0), u4(0x80000000), u4(0x7fffffff)}}), "Bad instruction");
  EXPECT_EQ(problem_of("()V", {{k_goto, u2(3), k_return}}), "Expecting a stackmap frame at branch target 3");
  EXPECT_EQ(problem_of("()V", {.instructions = {k_goto, u2(3), k_return}, .frames = {{3}}}), "");
  EXPECT_EQ(problem_of("()V", {.instructions = {k_iconst_0, k_goto, u2(3), k_return}, .frames = {{4}}}),
            "Inconsistent stackmap frames at branch target");
}

TEST(Verifier, ChecksHandlersAgainstEveryCoveredInstruction) {
  for (const int end : {2, 3}) {
    ClassBuilder b;
    b.static_method("(I)V", {.instructions = {k_fconst_0, k_fstore_0, k_return, k_athrow},
                             .frames = {{64 + 3, 7, b.class_ref("java/lang/Throwable")}},
                             .handlers = {handler(0, end, 3)}});
    EXPECT_EQ(problem_of(b), end == 2 ? "" : "Stack map does not match the one at exception handler");
  }
}

TEST(Verifier, KnowsSubtypes) {
  const auto passes = [](const std::string& from, const std::string& to) {
    return problem_of("(" + from + ")" + to, {{k_aload_0, k_areturn}}).empty();
  };
  EXPECT_TRUE(passes("LSibling;", "LBase;"));
  EXPECT_TRUE(passes("[[LSibling;", "[[LBase;"));
  EXPECT_TRUE(passes("LBase;", "LRunnable;"));
  EXPECT_TRUE(passes("[[I", "[Ljava/lang/Cloneable;"));
  EXPECT_FALSE(passes("LBase;", "LSibling;"));
  EXPECT_FALSE(passes("[I", "LRunnable;"));
  EXPECT_FALSE(passes("[I", "[Ljava/lang/Object;"));
  EXPECT_FALSE(passes("[Z", "[B"));
}

TEST(Verifier, LoadsOnlyWhatItMust) {
  const Code identity{{k_aload_0, k_areturn}};
  ClassBuilder b;
  b.static_method("(LMissing;)LMissing;", identity).static_method("(LMissing;)Ljava/lang/Object;", identity);
  Hierarchy hierarchy;
  EXPECT_TRUE(verify_class(b.build().file(), hierarchy).ok());
  EXPECT_EQ(hierarchy.questions, 0);
  b.static_method("(LBase;)LMissing;", identity);
  EXPECT_EQ(verify_class(b.build().file(), hierarchy).status, VerifyResult::Status::kEnvironmentException);
}

TEST(Verifier, TracksInitialization) {
  const auto constructor = [](std::string_view called, std::string_view field) {
    ClassBuilder b;
    b.field(0, "own", "I");
    return problem_of(b.method(0, "<init>", "()V",
                               {{k_aload_0, k_iconst_0, k_putfield, b.field_ref("Subject", field, "I"), k_aload_0,
                                 k_invokespecial, b.method_ref(called, "<init>", "()V"), k_return}}));
  };
  EXPECT_EQ(constructor("java/lang/Object", "own"), "");
  EXPECT_EQ(constructor("java/lang/Object", "inherited"), "Bad type on operand stack");
  EXPECT_EQ(constructor("Sibling", "own"), "Bad <init> method call");
  EXPECT_EQ(problem_of(ClassBuilder().method(0, "<init>", "()V", {{k_return}})),
            "Constructor must call super() or this() before return");
  ClassBuilder b;
  EXPECT_EQ(problem_of(b.static_method("()LBase;", {{k_new, b.class_ref("Base"), k_areturn}})), "Bad return type");
}

TEST(Verifier, GuardsProtectedMembers) {
  for (const std::string receiver : {"Subject", "Sibling"}) {
    ClassBuilder b;
    b.super_name = "Base";
    b.static_method("(L" + receiver + ";)I", {{k_aload_0, k_getfield, b.field_ref("Base", "guarded", "I"), k_ireturn}});
    EXPECT_EQ(problem_of(b), receiver == "Subject" ? "" : "Bad access to protected data");
  }
}

// Whatever passes the parser and the verifier must be safe for the analyses that trust them.
TEST(Verifier, AdmitsOnlyMutantsThatTheAnalysesAgreeWith) {
  ClassBuilder b;
  b.static_method("(I[LBase;)J", {.instructions = {k_iload_0, k_ifeq, u2(15), k_aload_1, k_iconst_0, k_aaload, k_dup,
                                                   k_astore_2, k_invokevirtual, b.method_ref("Base", "size", "()J"),
                                                   k_dup2, k_ladd, k_nop, k_lreturn, k_lconst_1, k_lreturn, k_athrow},
                                  .frames = {{16}, {64 + 1, 7, b.class_ref("java/lang/Throwable")}},
                                  .handlers = {handler(4, 12, 18)}});
  ASSERT_EQ(problem_of(b), "");
  const Bytes original = b.build().bytes;
  std::mt19937 random(1);
  int admitted = 0;
  for (int round = 0; round < 50000; ++round) {
    Bytes bytes = original;
    for (int i = 0; i <= round % 2; ++i) bytes[random() % bytes.size()] = random() % (round % 3 == 0 ? 20 : 256);
    const ParseResult parsed = parse_class_file(bytes);
    const ClassFile file(bytes.data(), parsed.index.data());
    Hierarchy hierarchy;
    if (parsed.error || !file.method(0).has_code() || !verify_class(file, hierarchy).ok()) continue;
    ++admitted;
    const MethodInfo& method = file.method(0);
    const SlotMaps maps(file, method);
    for (Instruction at(file.code(method).data(), 0); at.bci() < method.code_length;
         at = {file.code(method).data(), at.next_bci()}) {
      ASSERT_LE(maps.at(at.bci()).stack_depth(), method.max_stack) << round;
      const bool dereferences = has_flag(at.opcode(), kLoadsElement);
      if (!dereferences || !maps.is_reachable(at.bci())) continue;
      ASSERT_TRUE(maps.at(at.bci()).stack_is_reference(maps.stack_depth_at(at.bci()) - 2)) << round;
      ASSERT_TRUE(null_pointer_message(file, method, at.bci()).starts_with("Cannot load")) << round;
    }
  }
  EXPECT_GT(admitted, 1000);
}

}  // namespace
}  // namespace hearth

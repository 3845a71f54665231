#include <fmt/format.h>
#include <gtest/gtest.h>

TEST(FmtLibrary, FormatsWithoutTheSharedLibrary) {
  EXPECT_EQ(fmt::format("{} {:.2f} {} {:>4x}", 1.5, 2.0F, "text", 255), "1.5 2.00 text   ff");
}

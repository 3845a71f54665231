#include "base/jimage.h"

#include <gtest/gtest.h>

namespace hearth {

TEST(JImage, FindsClassesAndPackages) {
  std::string problem;
  std::optional<JImage> image = JImage::open(HEARTH_SYSTEM_JDK "/lib/modules", problem);
  ASSERT_TRUE(image) << problem;
  std::span<const uint8_t> bytes = image->find("java.base", "java/lang/Object.class");
  ASSERT_GT(bytes.size(), 1000U);
  EXPECT_EQ(bytes[0] << 8 | bytes[1], 0xCAFE);
  EXPECT_FALSE(image->find("java.sql", "module-info.class").empty());
  EXPECT_TRUE(image->find("java.sql", "java/lang/Object.class").empty());
  for (int i = 0; i < 1000; ++i) EXPECT_TRUE(image->find("java.base", "java/lang/" + std::to_string(i)).empty());
  EXPECT_EQ(image->module_of_package("java/lang"), "java.base");
  EXPECT_EQ(image->module_of_package("java.util.logging"), "java.logging");
  EXPECT_EQ(image->module_of_package("java"), "");
  EXPECT_EQ(image->module_of_package(""), "");
}

TEST(JImage, RefusesOtherFiles) {
  std::string problem;
  EXPECT_FALSE(JImage::open(HEARTH_SYSTEM_JDK "/release", problem));
  EXPECT_NE(problem.find("not a class image"), std::string::npos);
}

}  // namespace hearth

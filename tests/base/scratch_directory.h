#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace hearth {

// A directory that goes away with the test.
class ScratchDirectory {
 public:
  ScratchDirectory() : path_(testing::TempDir() + "hearth tést XXXXXX") { EXPECT_NE(mkdtemp(path_.data()), nullptr); }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() { std::filesystem::remove_all(path_); }

  const std::string& path() const { return path_; }

  // Returns the new file's path.
  std::string write(const std::string& name, const std::string& contents) const {
    std::filesystem::path file = path_ + "/" + name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << contents;
    return file;
  }

 private:
  std::string path_;
};

}  // namespace hearth

#pragma once

// Where the boot loader finds classes: the JDK's image, --patch-module and -Xbootclasspath/a.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace hearth {

// Once, at start-up. Returns what is wrong, or nothing.
std::string open_jdk_files(const std::string& home);

// A function of one of the JDK's own libraries, such as ("zip", "ZIP_Open"). A JDK without it is fatal.
void* jdk_function(std::string_view library, const char* name);

// Differs from one JDK image to another, wherever it is installed.
uint64_t image_identity();
// Where in the image some of its bytes are.
size_t offset_in_image(const uint8_t* bytes);

// Valid for good; empty if there is no such class.
std::span<const uint8_t> class_in_image(std::string_view module, std::string_view class_name);
std::span<const uint8_t> resource_in_image(std::string_view module, std::string_view name);

struct ClassOnPath {
  std::string bytes;
  const char* location = nullptr;  // The directory or jar; null if the class was not found.
};
// Extends -Xbootclasspath/a. False if the path is neither a directory nor a jar. Reads files.
bool append_to_boot_path(const std::string& path);
// Whether any option gave the boot loader a path.
bool has_boot_paths();
// Searches the module's patches, or for no module -Xbootclasspath/a. Reads files, so the caller should be blocked.
ClassOnPath class_on_boot_path(std::string_view module, std::string_view class_name);

}  // namespace hearth

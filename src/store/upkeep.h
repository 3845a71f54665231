#pragma once

// The store's root has a directory for each program and build, whose time of modification is that of its last use.
// Any number of processes may do these at once. They touch only what is named as the store names it.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "store/segment.h"

namespace hearth::store {

std::string program_directory_name(std::string_view program, uint64_t build);

struct Program {
  std::string directory;
  uint64_t size;
  int64_t used_seconds;
};
// The least recently used first.
std::vector<Program> programs_in(const Directory& root);
// Segments and unfinished ones.
std::vector<Directory::File> files_of(const Directory& program);
bool remove_program(const Directory& root, const std::string& directory);
// Removes the least recently used programs until the rest fit.
void trim(const Directory& root, uint64_t size);

// Adds the sound entries of these segments, which come newest first, until the writer has `limit` bytes.
void copy_entries(std::span<const Segment> segments, uint64_t limit, SegmentWriter& writer, const Directory& directory);
// Makes fewer of a program's segments, and removes what is broken or was left unfinished long ago.
void merge_segments(const Directory& program, uint64_t build, uint64_t limit);

}  // namespace hearth::store

// A workspace that spills into memory.
#pragma once

#include <stdexcept>
#include <string>

#include "base/workspace.h"

namespace er::test {

inline size_t files_opened = 0;

class FileInMemory : public SpillFile {
 public:
  void append(std::string_view bytes) override { bytes_ += bytes; }
  void read(uint64_t offset, std::span<char> into) override {
    if (bytes_.copy(into.data(), into.size(), offset) != into.size()) throw std::out_of_range("read past the end");
  }

 private:
  std::string bytes_;
};

inline Workspace workspace_of(size_t memory, size_t threads = 1) {
  return {memory, threads, 1024, []() -> std::unique_ptr<SpillFile> {
            ++files_opened;
            return std::make_unique<FileInMemory>();
          }};
}

}  // namespace er::test

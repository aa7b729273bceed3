#include "pg/spill_file.h"

#include "pg/memory.h"

extern "C" {
#include <storage/buffile.h>
}

namespace er::pg {
namespace {

class TemporaryFile final : public SpillFile {
 public:
  TemporaryFile() {
    const AllocateIn transaction(CurTransactionContext);  // a spill may begin in memory that lasts for one row
    file_ = call([] { return BufFileCreateTemp(false); });
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() override {
    release([this] { BufFileClose(file_); });
  }

  void append(std::string_view bytes) override {
    const AllocateIn transaction(GetMemoryChunkContext(file_));
    call([&] { BufFileWrite(file_, const_cast<char*>(bytes.data()), bytes.size()); });
  }

  void read(uint64_t offset, std::span<char> into) override {
    call([&] {
      if (BufFileSeek(file_, 0, static_cast<off_t>(offset), SEEK_SET) != 0 ||
          BufFileRead(file_, into.data(), into.size()) != into.size()) {
        ereport(ERROR, errcode(ERRCODE_IO_ERROR), errmsg("could not read back a temporary file"));
      }
    });
  }

 private:
  BufFile* file_;
};

}  // namespace

std::unique_ptr<SpillFile> open_spill_file() { return std::make_unique<TemporaryFile>(); }

}  // namespace er::pg

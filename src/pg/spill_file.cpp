#include "pg/spill_file.h"

extern "C" {
#include <commands/tablespace.h>
#include <storage/fd.h>
#include <utils/wait_event.h>
}

namespace er::pg {
namespace {

// Not a BufFile, which would cut its callers' large writes and reads into system calls of 8 kB.
class TemporaryFile final : public SpillFile, boost::noncopyable {
 public:
  TemporaryFile()
      : file_(call([] {
          PrepareTempTablespaces();
          return OpenTemporaryFile(false);
        })) {}
  ~TemporaryFile() override {
    release([this] { FileClose(file_); });
  }

  void append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const off_t done = transferred("write to", [&] {
        return FileWrite(file_, const_cast<char*>(bytes.data()), at_once(bytes.size()), size_,
                         WAIT_EVENT_BUFFILE_WRITE);
      });
      size_ += done;
      bytes.remove_prefix(done);
    }
  }

  void read(uint64_t offset, std::span<char> into) override {
    while (!into.empty()) {
      const off_t done = transferred("read", [&] {
        return FileRead(file_, into.data(), at_once(into.size()), static_cast<off_t>(offset), WAIT_EVENT_BUFFILE_READ);
      });
      offset += done;
      into = into.subspan(done);
    }
  }

 private:
  static int at_once(size_t size) { return static_cast<int>(std::min(size, size_t{1} << 30)); }

  off_t transferred(const char* verb, FunctionRef<off_t()> transfer) const {
    return call([&] {
      const off_t done = transfer();
      if (done <= 0) {
        ereport(ERROR, errcode_for_file_access(), errmsg("could not %s file \"%s\": %m", verb, FilePathName(file_)));
      }
      return done;
    });
  }

  File file_;
  off_t size_ = 0;
};

}  // namespace

std::unique_ptr<SpillFile> open_spill_file() { return std::make_unique<TemporaryFile>(); }

}  // namespace er::pg

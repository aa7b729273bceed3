// Plain values as bytes, for sort keys, spilled rows and packed caches.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace er {

template <typename T>
requires std::is_trivially_copyable_v<T> std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename T>
std::string_view bytes_of_all(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <typename T>
T load(std::string_view bytes, size_t offset = 0) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

// Converts to or from big-endian, in which numbers sort as their bytes do. Only little-endian machines are supported.
template <std::unsigned_integral T>
requires(sizeof(T) == 4 || sizeof(T) == 8) T big_endian(T value) {
  if constexpr (sizeof(T) == 4) return __builtin_bswap32(value);
  if constexpr (sizeof(T) == 8) return __builtin_bswap64(value);
}

template <std::unsigned_integral T>
void append_sortable(std::string& key, T value) {
  key += bytes_of(big_endian(value));
}

template <std::unsigned_integral T>
T load_sortable(std::string_view key, size_t offset = 0) {
  return big_endian(load<T>(key, offset));
}

// Appends a text with its length, so that a series of texts is unambiguous.
inline void append_sized(std::string& out, std::string_view text) {
  out += bytes_of(static_cast<uint32_t>(text.size()));
  out += text;
}

// Takes back what bytes_of and append_sized wrote, in order.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  T take() {
    return load<T>(take_bytes(sizeof(T)));
  }
  std::string_view take_sized() { return take_bytes(take<uint32_t>()); }
  std::string_view take_bytes(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace er

#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace er {

// The SQLSTATEs that the extension raises, under the server's names for them.
namespace sqlstate {
inline constexpr const char* feature_not_supported = "0A000";
inline constexpr const char* data_exception = "22000";
inline constexpr const char* null_value_not_allowed = "22004";
inline constexpr const char* invalid_parameter_value = "22023";
inline constexpr const char* unique_violation = "23505";
inline constexpr const char* dependent_objects_still_exist = "2BP01";
inline constexpr const char* serialization_failure = "40001";
inline constexpr const char* insufficient_privilege = "42501";
inline constexpr const char* syntax_error = "42601";
inline constexpr const char* duplicate_column = "42701";
inline constexpr const char* ambiguous_column = "42702";
inline constexpr const char* undefined_column = "42703";
inline constexpr const char* undefined_object = "42704";
inline constexpr const char* ambiguous_function = "42725";
inline constexpr const char* datatype_mismatch = "42804";
inline constexpr const char* wrong_object_type = "42809";
inline constexpr const char* undefined_function = "42883";
inline constexpr const char* undefined_table = "42P01";
inline constexpr const char* duplicate_table = "42P07";
inline constexpr const char* program_limit_exceeded = "54000";
inline constexpr const char* object_not_in_prerequisite_state = "55000";
inline constexpr const char* lock_not_available = "55P03";
inline constexpr const char* data_corrupted = "XX001";
}  // namespace sqlstate

// What the user is told: the cause, and a hint that names the cure. The border turns it into a server error.
struct Error : std::exception {
  Error(const char* sqlstate, std::string message, std::string hint, std::string detail = {})
      : sqlstate(sqlstate), message(std::move(message)), hint(std::move(hint)), detail(std::move(detail)) {}

  const char* what() const noexcept override { return message.c_str(); }

  const char* sqlstate;
  std::string message;
  std::string hint;
  std::string detail;
};

// Joins texts and integers.
template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::string result;
  const auto append = [&result]<typename Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part>) {
      result += std::to_string(part);
    } else {
      result += part;
    }
  };
  (append(parts), ...);
  return result;
}

// A name as messages show it.
inline std::string quoted_name(std::string_view name) { return concat("\"", name, "\""); }

}  // namespace er

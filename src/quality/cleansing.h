// The cleansing functions, on UTF-8 text. An empty result means that nothing usable was left.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace er::quality {

// One space between words and none around them, without invisible characters, in Unicode's composed form.
std::string clean_space(std::string_view text);

// The same in lower case, with Latin letters spelled in ASCII and Greek ones without accents.
std::string fold(std::string_view text);

// The decimal digits of any script, as ASCII.
std::string digits(std::string_view text);

// The address alone, in lower case.
std::string clean_email(std::string_view text);

// A plus and digits where the country is known, from the number itself or from `country_code`; else just the digits.
std::string clean_phone(std::string_view text, std::optional<int> country_code);

}  // namespace er::quality

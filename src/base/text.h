// UTF-8 text. Bytes that are not valid UTF-8 pass through unchanged.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace er {

bool is_ascii(std::string_view text);

// Without outer white space, by Unicode's definition of it, and without zero-width spaces and byte order marks there.
std::string_view trim(std::string_view text);

// With a plain space for each no-break space and the like.
std::string with_plain_spaces(std::string_view text);

// Appends the text in Unicode's composed form, NFC.
void append_composed(std::string& out, std::string_view text);

// Appends the text in a form that is the same for every letter case and Unicode form of it.
void append_folded(std::string& out, std::string_view text);

// "Did you mean ...?" if one of `names` is near to `wrong`, else a sentence that lists them as `plural`.
std::string suggest(std::string_view wrong, std::span<const std::string> names, std::string_view plural);

std::string join(std::span<const std::string> parts, std::string_view separator = ", ");

}  // namespace er

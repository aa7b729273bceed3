#include "base/unicode.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <unicode/normalizer2.h>

#include <stdexcept>
#include <vector>

#include "base/interrupt.h"

namespace er {
namespace {

std::string normalized(std::string_view text, NormalForm form) {
  std::string out;
  append_normalized(out, text, form);
  return out;
}

std::string in_one_call(const std::string& text, const icu::Normalizer2* (*form)(UErrorCode&)) {
  UErrorCode status = U_ZERO_ERROR;
  std::string out;
  return form(status)->normalize(icu::UnicodeString::fromUTF8(text), status).toUTF8String(out);
}

RC_GTEST_PROP(Unicode, PiecesAndSortedMarksGiveWhatIcuGives, ()) {
  const std::vector<std::string> letters{"a", "E",  " ",      "ǖ",      "ᾷ",  "ß",
                                         "ﬃ", "한", "\u1100", "\u0b47", "か", "\U0001d15e"};
  // Marks of several classes, some that decompose, some of class 0 that compose, and some that folding removes.
  const std::vector<std::string> marks{"\u0301", "\u0308", "\u0316", "\u0323", "\u0327", "\u0344", "\u0f73", "\uff9e"};
  const std::vector<std::string> breaks{"\u0345", "\u034f", "\u00ad", "\u1161", "\u11a8", "\u0b3e"};
  std::string text;
  for (int run = 0; run < 4; ++run) {
    for (int i = *rc::gen::inRange(0, 150); i > 0; --i) text += *rc::gen::elementOf(letters);
    for (int i = *rc::gen::inRange(0, 600); i > 0; --i) text += *rc::gen::elementOf(i % 97 == 0 ? breaks : marks);
  }
  RC_ASSERT(normalized(text, NormalForm::nfc) == in_one_call(text, icu::Normalizer2::getNFCInstance));
  RC_ASSERT(normalized(text, NormalForm::nfd) == in_one_call(text, icu::Normalizer2::getNFDInstance));
  RC_ASSERT(normalized(text, NormalForm::nfkc_casefold) ==
            in_one_call(text, icu::Normalizer2::getNFKCCasefoldInstance));
}

TEST(Unicode, LongTextCanBeCancelled) {
  static const std::sig_atomic_t pending = 1;
  std::string marks;
  for (int i = 0; i < 1000; ++i) marks += "\u0301";
  interrupt_source = {&pending, [] { throw std::range_error("cancelled"); }};
  EXPECT_THROW(normalized(marks, NormalForm::nfc), std::range_error);
  EXPECT_THROW(normalized(std::string(1000, 'a'), NormalForm::nfc), std::range_error);
  interrupt_source = {};
}

}  // namespace
}  // namespace er

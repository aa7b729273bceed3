#include "quality/cleansing.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace er::quality {
namespace {

TEST(Cleansing, SpaceOfEveryKindBecomesOneSpace) {
  EXPECT_EQ(clean_space("\ufeff  Mary\u00a0\t Ann\r\nLee\u3000"), "Mary Ann Lee");
  EXPECT_EQ(clean_space("Mül\u00adler\u200b\x01"), "Müller");
  EXPECT_EQ(clean_space("Rene\u0301"), "René");
  EXPECT_EQ(clean_space(" \u200b\u00a0"), "");
  EXPECT_EQ(clean_space("می\u200cروم"), "می\u200cروم");
}

TEST(Cleansing, FoldDropsCaseAndAccentsButNoLetters) {
  EXPECT_EQ(fold("  JOSÉ  Nun\u0303ez "), "jose nunez");
  EXPECT_EQ(fold("Łódź Søren Straße Æsir O’Neil"), "lodz soren strasse aesir o'neil");
  EXPECT_EQ(fold("İSTANBUL ıspanak"), "istanbul ispanak");
  EXPECT_EQ(fold("ΟΔΥΣΣΕΎΣ"), fold("οδυσσευς"));
  EXPECT_EQ(fold("Ｔｏｋｙｏ"), "tokyo");
  EXPECT_EQ(fold("Андрей ガ हिंदी"), "андрей ガ हिंदी");
}

TEST(Cleansing, FoldTakesLongTexts) {
  std::string text;
  for (int i = 0; i < 5000; ++i) text += "É";
  EXPECT_EQ(fold(text), std::string(5000, 'e'));
}

TEST(Cleansing, DigitsOfAnyScript) {
  EXPECT_EQ(digits("012-34 ５６/٧٨ x²"), "012345678");
  EXPECT_EQ(digits("none"), "");
}

TEST(Cleansing, EmailKeepsTheAddressAlone) {
  for (const char* text :
       {"ann+a@example.org", " Ann+A@Example.ORG\u00a0", "mailto:ann+a@example.org", "Lee, Ann <Ann+a@example.org>"}) {
    EXPECT_EQ(clean_email(text), "ann+a@example.org") << text;
  }
  EXPECT_EQ(clean_email("JÖRG@straße.de"), "jörg@straße.de");
  for (const char* text : {"", "n/a", "ann@", "@example.org", "ann@example", "a@b@example.org", "ann lee@example.org",
                           "ann@example..org", "a@example.org; b@example.org", "A <a@x.org>, B <b@x.org>", "<>"}) {
    EXPECT_EQ(clean_email(text), "") << text;
  }
}

TEST(Cleansing, PhoneSpellingsAgree) {
  for (const char* text : {"020 7946 0958", "+44 20 7946 0958", "+44 (0)20 7946-0958", "0044 20 7946 0958",
                           "Tel: (020) 7946 0958 ext. 12", "(0)20 7946 0958", "＋４４ ２０ ７９４６ ０９５８"}) {
    EXPECT_EQ(clean_phone(text, 44), "+442079460958") << text;
  }
  for (const char* text : {"(212) 555-0142", "1-212-555-0142", "+1 212.555.0142 x7", "011 1 212 555 0142"}) {
    EXPECT_EQ(clean_phone(text, 1), "+12125550142") << text;
  }
  EXPECT_EQ(clean_phone("06 6982 1234", 39), "+390669821234");
  EXPECT_EQ(clean_phone("8 (495) 123-45-67", 7), "+74951234567");
  EXPECT_EQ(clean_phone("+49 30 901820", 44), "+4930901820");
}

TEST(Cleansing, PhoneGuessesNoCountry) {
  EXPECT_EQ(clean_phone("(212) 555-0142", {}), "2125550142");
  EXPECT_EQ(clean_phone("+1 212 555 0142", {}), "+12125550142");
  for (const char* text : {"", "unknown", "12345", "1-800-FLOWERS", "212 555 0142 / 212 555 0143", "000000000000"}) {
    EXPECT_EQ(clean_phone(text, {}), "") << text;
  }
}

RC_GTEST_PROP(Cleansing, AnyBytesAreTakenAndCleanTextStays, (const std::string& text)) {
  RC_ASSERT(digits(digits(text)) == digits(text));
  RC_ASSERT(clean_space(text).find("  ") == std::string::npos);
  RC_ASSERT(fold(text).find("  ") == std::string::npos);
  RC_ASSERT(clean_email(clean_email(text)) == clean_email(text));
  RC_ASSERT(clean_phone(clean_phone(text, 44), 44) == clean_phone(text, 44));
}

}  // namespace
}  // namespace er::quality

#include "base/text.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <vector>

namespace er {
namespace {

std::string folded(std::string_view text) {
  std::string out;
  append_folded(out, text);
  return out;
}

std::string composed(std::string_view text) {
  std::string out;
  append_composed(out, text);
  return out;
}

TEST(Text, TrimTakesOuterSpaceOfEveryKind) {
  EXPECT_EQ(trim(" \t\r\na b\n"), "a b");
  EXPECT_EQ(trim("\ufeff\u00a0\u3000é\u00a0é\u200b\u2003"), "é\u00a0é");
  EXPECT_EQ(trim(" \u00a0 "), "");
  EXPECT_EQ(trim(""), "");
}

TEST(Text, TrimKeepsBytesThatOnlyLookLikeSpace) {
  EXPECT_EQ(trim("à "), "à");  // its last byte is that of a no-break space
  EXPECT_EQ(trim(" \xa0x\xa0 "), "\xa0x\xa0");
}

RC_GTEST_PROP(Text, TrimIgnoresPadding, (const std::string& bytes)) {
  RC_ASSERT(trim(" \u00a0" + bytes + "\t") == trim(bytes));
}

TEST(Text, ComposesAccents) {
  EXPECT_EQ(composed("Rene\u0301e"), "Ren\u00e9e");
  EXPECT_EQ(composed("Renee"), "Renee");
}

TEST(Text, FoldingIgnoresCaseAndFormButNotAccents) {
  EXPECT_EQ(folded("RENE\u0301E"), folded("ren\u00e9e"));
  EXPECT_EQ(folded("STRASSE"), folded("Straße"));
  EXPECT_EQ(folded("ΟΔΟΣ"), folded("οδος"));
  EXPECT_EQ(folded("@AZ[`az{"), "@az[`az{");
  EXPECT_NE(folded("renée"), folded("renee"));
}

TEST(Text, FoldingAppendsAndKeepsInvalidBytes) {
  std::string out = "KEPT ";
  append_folded(out, "Ab");
  append_folded(out, "\xffÉ");
  EXPECT_EQ(out, "KEPT ab\xffé");
}

RC_GTEST_PROP(Text, FoldsAsciiAsItFoldsTheRest, ()) {
  const auto ascii = *rc::gen::container<std::string>(rc::gen::inRange<char>(0, 127));
  RC_ASSERT(is_ascii(ascii));
  RC_ASSERT(folded(ascii + "É") == folded(ascii) + "é");
}

TEST(Text, SuggestsTheNearestNameOrListsThemAll) {
  const std::vector<std::string> names = {"first_name", "email", "zip"};
  EXPECT_EQ(suggest("EMial", names, "columns"), "Did you mean \"email\"?");
  EXPECT_EQ(suggest("birthday", names, "columns"), "The columns are: first_name, email, zip.");
  EXPECT_EQ(suggest("email", {}, "columns"), "There are no columns.");
}

TEST(Text, JoinKeepsEmptyParts) { EXPECT_EQ(join(std::vector<std::string>{"", "a", ""}, "|"), "|a|"); }

}  // namespace
}  // namespace er

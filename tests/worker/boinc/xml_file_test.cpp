#include "worker/boinc/install/xml_file.h"

#include <gmock/gmock.h>

#include <random>

#include "tests/harness/temporary_folder.h"

namespace burro::test {
namespace {

// Elements spelled in every way that means the same to an XML parser, and not to BOINC.
std::string random_content(std::mt19937& random, int depth) {
  const auto one_of = [&](const std::vector<std::string>& choices) { return choices.at(random() % choices.size()); };
  std::string text;
  for (auto count = random() % 5; count > 0; --count) {
    text += one_of({"", " ", "\n  ", "\r\n\t", "\n\n"});
    if (depth > 0 && random() % 3 == 0) {
      text += one_of({"<group>", "<group >", "<group a='>'>"}) + random_content(random, depth - 1) +
              one_of({"</group>", "\n</group >"});
    } else {
      text +=
          one_of({"<flag/>", "<flag />", "<flag></flag>", "<flag> </flag>", "<n> 1 </n>", "<p>a&b &amp; &#65;\xE9/</p>",
                  "<!-- </x> -- <y/> -->", "<!---->", "<c><![CDATA[</c>]]></c>", "<?php x ?>"});
    }
  }
  return text;
}

TEST(XmlFile, KeepsEveryByteAroundAnElementThatIsChangedAddedOrRemoved) {
  const TemporaryFolder folder;
  std::mt19937 random{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases must repeat
  for (int trial = 0; trial < 300; ++trial) {
    const std::string before =
        "<?xml version='1.0' ?>\n<boinc>" + random_content(random, 2) + "<config>" + random_content(random, 2);
    const std::string after = random_content(random, 2) + "</config>" + random_content(random, 2) + "</boinc>\n";
    folder.write("boinc.xml", before + "<ours>0</ours>" + after);
    const install::XmlFile file{folder / "boinc.xml"};
    ASSERT_FALSE(file.has_changed()) << before << after;

    pugi::xml_node ours = file.root().child("config").child("ours");
    ours.text() = "a<b";
    ASSERT_EQ(file.text(), before + "<ours>a&lt;b</ours>" + after);
    ours.append_child("new");
    ASSERT_THAT(file.text(),
                testing::AllOf(testing::StartsWith(before), testing::HasSubstr("<new />"), testing::EndsWith(after)));
    ours.parent().remove_child(ours);
    ASSERT_EQ(file.text(), before + after);
  }
}

TEST(XmlFile, ReadsUtf16AndWritesWhatBoincCanRead) {
  const TemporaryFolder folder;
  std::string wide = "\xFF\xFE";
  for (const char letter : std::string{"<boinc><!-- --x --><a>1</a></boinc>"}) wide += {letter, '\0'};
  folder.write("boinc.xml", wide);
  EXPECT_EQ(install::XmlFile{folder / "boinc.xml"}.text(), "<boinc>\n  <!-- --x -->\n  <a>1</a>\n</boinc>\n");
}

}  // namespace
}  // namespace burro::test

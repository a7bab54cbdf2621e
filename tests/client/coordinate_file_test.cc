#include "client/files/coordinate_file.h"

#include <unistd.h>

#include <array>
#include <bit>
#include <filesystem>
#include <fstream>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace robustnn::files {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class CoordinateFileTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path_); }

  const std::string& Saved(const std::string& content) const {
    std::ofstream(path_, std::ios::binary) << content;
    return path_;
  }

  std::string Refusal(const std::string& content) const {
    return ReadCoordinateNumbers(Saved(content)).status().ToString();
  }

 private:
  std::string path_ = testing::TempDir() + "robustnn-coordinates-" + std::to_string(getpid());
};

TEST_F(CoordinateFileTest, ReadsARowOrColumnHoweverItWasSaved) {
  for (const char* text : {
           "0.5,2,30",
           "0.5; 2; 30;\r\n",
           "0.5\t2\t30\n\n",
           "  .5   +2 3e1 ",
           "\uFEFF0.5\r\n\r\n2\r\n30\r\n",
           "0.5\r2\r30",
           R"("0.5","2","30")",
           "Costs for 2027\n\ncost\n0.5\n2\n30",
           "sep=;\na;b;c\n0.5;2;30",
           "# costs\n0.5\n2\n30\n# end",
           ",,\n,0.5,\n,2,\n,30,",
           ",0\n0,0.5\n1,2\n2,30",
       }) {
    const auto numbers = ReadCoordinateNumbers(Saved(text));
    ASSERT_TRUE(numbers.ok()) << text << numbers.status();
    EXPECT_THAT(numbers->values, ElementsAre(0.5, 2, 30)) << text;
    EXPECT_THAT(numbers->names, IsEmpty()) << text;
  }
}

TEST_F(CoordinateFileTest, ReadsANameBesideEachNumber) {
  for (const char* text : {"oil temp,0.5\nrpm,2", "Costs\nname;cost\noil temp;0.5\nrpm;2", "oil temp = 0.5\nrpm = 2"}) {
    const CoordinateNumbers numbers = ReadCoordinateNumbers(Saved(text)).value();
    EXPECT_THAT(numbers.values, ElementsAre(0.5, 2)) << text;
    EXPECT_THAT(numbers.names, ElementsAre("oil temp", "rpm")) << text;
  }
}

TEST_F(CoordinateFileTest, NamesTheCauseRatherThanGuess) {
  for (const char* text :
       {"0,5\n1,5", "cost\n1\n0,5", "0,5;0,25", "0,5 0,25", "\"0,5\"\n1", "a,0,5\nb,1", "a;0,5\nb;1"}) {
    EXPECT_THAT(Refusal(text), HasSubstr("decimal point")) << text;
  }
  EXPECT_THAT(Refusal("1,2,3\n4,5,6"), HasSubstr("line 1 has 3 numbers"));
  EXPECT_THAT(Refusal("name,cost\na,n/a\nb,1"), HasSubstr("line 2: \"n/a\" is not a number"));
  EXPECT_THAT(Refusal("1,,3"), HasSubstr("empty cell"));
  EXPECT_THAT(Refusal("1\n\nlow\n3"), HasSubstr("line 3: \"low\" is not a number"));
  EXPECT_THAT(Refusal("1\0"s), HasSubstr("binary"));
  EXPECT_THAT(Refusal(std::string(9 << 20, '1') + '\n' + std::string(9 << 20, '1')), HasSubstr("bytes allowed"));
  EXPECT_THAT(Refusal(" \n"), HasSubstr("empty"));
}

TEST_F(CoordinateFileTest, ReadsUtf16) {
  EXPECT_THAT(ReadCoordinateNames(Saved("\xFF\xFEx\0\r\0\n\0\xE9\0"s)).value(), ElementsAre("x", "\u00E9"));
}

TEST_F(CoordinateFileTest, KeepsEveryBitOfAFloat64) {
  const std::string header = "{'descr':'<f8','fortran_order':False,'shape':(1,)}";
  const auto bytes = std::bit_cast<std::array<char, 8>>(0.7);
  const std::string npy =
      "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + std::string(bytes.begin(), bytes.end());
  EXPECT_THAT(ReadCoordinateNumbers(Saved(npy)).value().values, ElementsAre(0.7));
}

TEST_F(CoordinateFileTest, ReadsNames) {
  for (const char* text :
       {"oil temp\r\n\"x, y\"\r\n5\" pipe\r\n", "Sensors\noil temp;x, y;5\" pipe", R"(oil temp,"x, y","5"" pipe")"}) {
    EXPECT_THAT(ReadCoordinateNames(Saved(text)).value(), ElementsAre("oil temp", "x, y", "5\" pipe")) << text;
  }
  for (const char* text : {"a,b\n1,2", "Title\na,b\n1,2", "a\nb\nx, y"}) {
    EXPECT_THAT(ReadCoordinateNames(Saved(text)).status().ToString(), HasSubstr("one row or one column")) << text;
  }
}

}  // namespace
}  // namespace robustnn::files

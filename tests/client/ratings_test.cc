#include <map>
#include <random>
#include <string>
#include <utility>

#include "client/cpp/point_json.h"
#include "client/files/vector_file.h"
#include "fmt/format.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/client/temporary_file.h"

namespace robustnn::files {
namespace {

using ::testing::HasSubstr;

// As in "u: a=1 b=2|", or else the error.
std::string Reading(const std::string& content, const FileOptions& options = {}, bool gzipped = false) {
  const TemporaryFile file(content, gzipped);
  const absl::StatusOr<SparseFile> read = OpenSparseFile(file.path(), options);
  if (!read.ok()) return std::string(read.status().message());
  const auto& table = std::get<RatingTable>(*read);
  std::string text;
  for (size_t user = 0; user < table.users.size(); ++user) {
    text += table.users[user] + ":";
    for (const Rating rating : table.Of(user)) text += fmt::format(" {}={}", table.items[rating.item], rating.value);
    text += "|";
  }
  return text;
}

TEST(Ratings, EveryLayoutReadsAlike) {
  for (const char* content : {
           "1,10,4.5\n2,10,3\n1,20,1\n",
           "userId,movieId,rating,timestamp\r\n1,10,4.5,964982703\r\n2,10,3,964982704\r\n1,20,1,964982705",
           "1::10::4.5::978300760\n2::10::3::978300761\n1::20::1::978300762\n",
           "1\t10\t4.5\t881250949\n2\t10\t3\t881250949\n1\t20\t1\t881250949\n",
           "1 10 4.5\n2  10 3\n1 20 1\n",
           "1,10,4.5,2024-01-02 10:00\n2,10,3,2024-01-03 10:00\n1,20,1,\n",
           "RATING;Item ID;User\n4,5;10;1\n3;10;2\n1;20;1\n",
           "Exported ratings\n\nwho,what,liking\n1,10,4.5\n,,\n2,10,3\n# more\n1,20,1\n",
           ",user,item,rating\n0,1,10,4.5\n1,2,10,3\n2,1,20,1\n",
           "\"User-ID\";\"ISBN\";\"Book-Rating\"\n\"1\";\"10\";\"4.5\"\n\"2\";\"10\";\"3\"\n\"1\";\"20\";\"1\"\n",
           "date,user,title,item,stars\n2024-01-02,1,\"Up, Up\",10,4.5\n2024-01-02,2,Up,10,3\n2024-01-02,1,It,20,1\n",
       }) {
    for (const bool gzipped : {false, true})
      EXPECT_EQ(Reading(content, {}, gzipped), "1: 10=4.5 20=1|2: 10=3|") << content;
  }
}

TEST(Ratings, IdsStayAsWritten) {
  EXPECT_EQ(Reading("ann::Alien: Covenant::2\n007::Up::-1\n"), "ann: Alien: Covenant=2|007: Up=-1|");
  EXPECT_EQ(Reading("ann,034X,5\n2,0155,3\n3,0156,3\n"), "ann: 034X=5|2: 0155=3|3: 0156=3|");
  EXPECT_EQ(Reading("7,0,1\n07,00,2\n7,4194304,3\n"), "7: 0=1 4194304=3|07: 00=2|");
  EXPECT_EQ(Reading("NA,None,5\n"), "NA: None=5|");
}

TEST(Ratings, ColumnsMayBeChosen) {
  EXPECT_EQ(Reading("a,b,c,d\n5,x,7,u\n", {.table = {.columns = {"D", "2", "a"}}}), "u: x=5|");
  EXPECT_THAT(Reading("1,2,3\n", {.table = {.columns = {"1", "1", "3"}}}), HasSubstr("three different columns"));
}

TEST(Ratings, RefusalsNameTheCause) {
  const std::string start = "user,item,rating\n1,10,4\n2,10,3\n";
  for (const auto& [content, cause] : std::map<std::string, std::string>{
           {start + "3,10,good\n", R"(line 4, column 3 ("rating"): the rating "good" is not a number)"},
           {start + "3,10,\n", "line 4"},
           {start + "3,10,nan\n", "not a finite number"},
           {start + "3,10,-2e9\n", "within 1e9"},
           {start + "3,10\n", "line 4: the row ends"},
           {start + ",10,2\n", "1 to 512 bytes"},
           {start + "3,\xE9,2\n", "--encoding"},
           {"1,10,good\n2,10,3\n3,10,3\n", "line 1"},
           {"ann,Up,#DIV/0!\nann,It,3\nbo,It,2\n", "line 1, column 3"},
           {"1,10\n2,10\n", "a user, an item and a rating"},
           {"1,10,4,5\n2,10,3,0\n", "column 4 could be the rating"},
           {"1,10,881250949\n2,10,881250949\n", "looks like a time"},
           {"user,customer,item,rating\n1,2,3,4\n", "could both be the user"},
           {"7,1,9,4,5,6\n", "--columns"},
           {"0,1,2\n5,9,2\n7,9,2\n", "--no-header"},
           {"user,item,rating\n", "no rows"},
       }) {
    EXPECT_THAT(Reading(content), HasSubstr(cause)) << content;
  }
}

TEST(Ratings, TheLastOfARepeatedPairIsKept) {
  constexpr size_t kRows = 20'000;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  std::map<std::pair<std::string, std::string>, float> expected;
  std::string content;
  for (size_t row = 0; row < kRows; ++row) {
    const std::pair pair(fmt::format("u{}", random() % 300), fmt::format("i{}", random() % 50));
    expected[pair] = static_cast<float>(row);
    content += fmt::format("{},{},{}\n", pair.first, pair.second, row);
  }
  const TemporaryFile file(content);
  const absl::StatusOr<SparseFile> read = OpenSparseFile(file.path());
  ASSERT_TRUE(read.ok()) << read.status();
  const auto& table = std::get<RatingTable>(*read);
  decltype(expected) found;
  for (size_t user = 0; user < table.users.size(); ++user) {
    for (const Rating rating : table.Of(user)) found[{table.users[user], table.items[rating.item]}] = rating.value;
  }
  EXPECT_EQ(found, expected);
  EXPECT_EQ(table.ratings.size(), expected.size());
  EXPECT_EQ(table.repeated, kRows - expected.size());
}

TEST(Ratings, SparsePointsReadBackFromJson) {
  for (const char* text :
       {R"({"id":"a","vector":{"\"x\"":0.1,"y":-2},"payload":{"n":1}})", R"({"id":"b","vector":{}})"}) {
    const absl::StatusOr<v1::Point> point = client::ParsePoint(text);
    ASSERT_TRUE(point.ok()) << point.status();
    EXPECT_EQ(client::PointJson(*point), text);
  }
  EXPECT_FALSE(client::ParsePoint(R"({"vector":{"x":null}})").ok());
}

}  // namespace
}  // namespace robustnn::files

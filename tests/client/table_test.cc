#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "client/cpp/point_json.h"
#include "client/files/vector_file.h"
#include "fmt/format.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/client/temporary_file.h"

namespace robustnn::files {
namespace {

using ::testing::HasSubstr;
using Texts = std::vector<std::string>;

// As in "x y|a: 1 2 {"note":"b"}|", or else the error.
std::string Reading(const std::string& content, const FileOptions& options = {}, bool gzipped = false) {
  const TemporaryFile file(content, gzipped);
  const auto reader = OpenVectorFile(file.path(), options);
  if (!reader.ok()) return std::string(reader.status().message());
  const absl::StatusOr<VectorBatch> batch = (*reader)->Read(SIZE_MAX);
  if (!batch.ok()) return std::string(batch.status().message());
  EXPECT_EQ((*reader)->info().rows, batch->rows());
  std::string text = fmt::format("{}|", fmt::join((*reader)->info().names, " "));
  const float* values = std::get<std::vector<float>>(batch->values).data();
  for (size_t row = 0; row < batch->rows(); ++row, values += batch->dimension) {
    if (!batch->ids.empty()) text += batch->ids[row] + ": ";
    text += fmt::to_string(fmt::join(values, values + batch->dimension, " "));
    if (!batch->payloads.empty()) text += " " + client::PayloadJson(batch->payloads[row].fields());
    text += "|";
  }
  return text;
}

// Writes a random table in a random dialect, and says what Reading should give.
class RandomTable {
 public:
  explicit RandomTable(unsigned seed) : random_(seed) {
    const size_t dimension = 2 + (random_() % 4);
    const bool labelled = Chance(2);
    Texts names;
    for (size_t i = 0; i < dimension; ++i) names.push_back(fmt::format("{}{}", Pick({"x", "T (°C) ", "a,b;"}), i));
    if (Chance(4)) content_ += "\xEF\xBB\xBF";
    if (labelled || Chance(2)) {
      if (Chance(3)) content_ += Pick({"Readings", "# Taken in 2024", "\"Spring, 2024\""}) + ending_;
      AddLine(names, labelled, Pick({"id", "ID"}), "note");
      expected_ = fmt::to_string(fmt::join(names, " "));
    }
    expected_ += "|";
    // Some are longer than the sample and the buffer.
    const size_t rows = Chance(50) ? 3000 : 2 + (random_() % 8);
    for (size_t row = 0; row < rows; ++row) AddRow(row, dimension, labelled);
  }

  const std::string& content() const { return content_; }
  const std::string& expected() const { return expected_; }

 private:
  bool Chance(unsigned one_in) { return random_() % one_in == 0; }
  std::string Pick(const Texts& texts) { return texts[random_() % texts.size()]; }

  void AddRow(size_t row, size_t dimension, bool labelled) {
    Texts cells;
    std::vector<float> values;
    for (size_t i = 0; i < dimension; ++i) {
      const bool missing = row > 1 && i > 0 && Chance(5);
      values.push_back(missing ? NAN : (static_cast<float>(random_() % 2000) - 1000.5F) / 2);
      cells.push_back(missing ? Pick({"", "NA", "#N/A", "null"}) : fmt::to_string(values.back()));
      if (decimal_comma_) std::ranges::replace(cells.back(), '.', ',');
    }
    const std::string id = fmt::format("{}{}", Pick({"00", "é", "#", "a b"}), row);
    const std::string note = Pick({"plain", "a,b;c|d\te", "say \"hi\"", "two\nlines\r\n\r\nmore", " padded "});
    AddLine(cells, labelled, id, note);
    if (Chance(8)) content_ += Pick({"", separator_ + separator_}) + ending_;
    v1::Payload payload;
    (*payload.mutable_fields())["note"].set_string_value(note);
    expected_ += labelled ? fmt::format("{}: {} {}|", id, fmt::join(values, " "), client::PayloadJson(payload.fields()))
                          : fmt::format("{}|", fmt::join(values, " "));
  }

  void AddLine(Texts cells, bool labelled, const std::string& id, const std::string& note) {
    if (labelled) cells.insert(cells.begin() + 1, note);
    if (labelled) cells.insert(cells.begin(), id);
    for (std::string& cell : cells) {
      const bool needs_quotes = cell.find_first_of(separator_ + " \t\"\n") != std::string::npos;
      if (quotes_all_ || needs_quotes) cell = '"' + absl::StrReplaceAll(cell, {{"\"", "\"\""}}) + '"';
    }
    content_ += fmt::format("{}{}{}", fmt::join(cells, separator_), trailing_ ? separator_ : "", ending_);
  }

  std::mt19937 random_;
  const std::string separator_ = Pick({",", ", ", ";", "\t", "|"});
  const std::string ending_ = Pick({"\n", "\r\n", "\r"});
  const bool decimal_comma_ = Chance(3);
  const bool quotes_all_ = Chance(4);
  const bool trailing_ = Chance(4);
  std::string content_;
  std::string expected_;
};

TEST(TableTest, ARandomTableInARandomDialectReadsBack) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    const RandomTable table(seed);
    ASSERT_EQ(Reading(table.content(), {}, /*gzipped=*/seed % 5 == 0), table.expected()) << table.content();
  }
}

TEST(TableTest, ReadsWhatProgramsWrite) {
  EXPECT_EQ(Reading(",x,y\n5,1,2\n9,3,4\n"), "x y|5: 1 2|9: 3 4|");
  EXPECT_EQ(Reading(",0,1\n0,1.5,2\n1,3,4\n"), "|0: 1.5 2|1: 3 4|");
  EXPECT_EQ(Reading("# x y\n 1e0   2\n-3\t+4\n"), "x y|1 2|-3 4|");
  EXPECT_EQ(Reading("\"x\" \"y\"\n\"a b\" 1 2\n\"c\" 3 NA\n"), "x y|a b: 1 2|c: 3 nan|");
  EXPECT_EQ(Reading("x;y\n1.234;2,5\n"), "x y|1234 2.5|");
  EXPECT_EQ(Reading("1,5 2,5\n3,5 4,5\n"), "|1.5 2.5|3.5 4.5|");
  EXPECT_EQ(Reading("t,x\na 5 or 6 b,1\nc 3 4 5 6 d,2\n"), R"(x|1 {"t":"a 5 or 6 b"}|2 {"t":"c 3 4 5 6 d"}|)");
  EXPECT_EQ(Reading("[mV],[s]\n1,2\n"), "[mV] [s]|1 2|");
  EXPECT_EQ(Reading("sep=;\nx\n1,5\n2\n"), "x|1.5|2|");
  EXPECT_EQ(Reading("x;y;;,,\n1.234,5;1e-60;;,\n−2;inf;;\n;;;,,\n"), "x y|1234.5 0|-2 inf|");
  EXPECT_EQ(Reading(std::string("\xFF\xFE\xE9\0\t\0y\0\r\0\n\0\x31\0\t\0\x32\0", 18)), "é y|1 2|");
  EXPECT_EQ(Reading("\xB0,y\n1,2\n", {.encoding = "windows-1252"}), "° y|1 2|");
}

TEST(TableTest, TheFirstWordOfWordVectorsIsTheIdWhateverItIs) {
  const std::string words = "the 1 2\n\" 3 4\n, 5 6\n. . . 7 8\nNA 9 0 \n# 1 1\nid 2 2\n007 3 3\n";
  const std::string expected = "|the: 1 2|\": 3 4|,: 5 6|. . .: 7 8|NA: 9 0|#: 1 1|id: 2 2|007: 3 3|";
  EXPECT_EQ(Reading(words), expected);
  EXPECT_EQ(Reading("8 2\n" + words), expected);
  EXPECT_EQ(Reading("2 2\n5 1 2\n6 3 4\n"), "|5: 1 2|6: 3 4|");
  EXPECT_THAT(Reading("9 2\n" + words), HasSubstr("counts 9 words, but it has 8"));
}

TEST(TableTest, RefusesWhatCouldBeMisread) {
  EXPECT_THAT(Reading("x,y\n1,2\n3,oops\n5,6\n"), HasSubstr(R"(line 3, column 2 ("y"): "oops" is not a number)"));
  EXPECT_THAT(Reading("1,oops\n3,4\n5,6\n"), HasSubstr("--header or --no-header"));
  EXPECT_THAT(Reading("name,10,25\na,5,3\n"), HasSubstr("--header or --no-header"));
  EXPECT_THAT(Reading("2,4,6,8,10,12,14,16\n3,1,4,1,5,9,2,6\n"), HasSubstr("--header or --no-header"));
  EXPECT_THAT(Reading("0,1,2\n5,3,4\n"), HasSubstr("--header or --no-header"));
  EXPECT_THAT(Reading("x,y\n\"1,234\",2\n"), HasSubstr("--decimal-comma or --decimal-point"));
  EXPECT_THAT(Reading("x;y\n1.234;2\n"), HasSubstr("--decimal-comma or --decimal-point"));
  EXPECT_THAT(Reading("x;y\n1,5;2,5\n1.5;2\n"), HasSubstr("has a decimal point"));
  EXPECT_THAT(Reading("x\n1,5\n2,5\n"), HasSubstr("--separator"));
  EXPECT_THAT(Reading("x,y\n1,5%\n2,6%\n"), HasSubstr("not a plain number"));
  EXPECT_THAT(Reading("x,y\n1,2\n1,234,5\n3,4\n"), HasSubstr("line 3, column 3"));
  EXPECT_THAT(Reading("x,y\n1,2\n3,4\n5\n"), HasSubstr("line 4, column 2"));
  EXPECT_THAT(Reading("x,y\n1,1e39\n"), HasSubstr("range of float32"));
  EXPECT_THAT(Reading("x,n\n1,a\n2,\"b\n3,\"c\"\n"), HasSubstr("line 3: the quote that opens column 2"));
  EXPECT_THAT(Reading("id,x\n\xE9,1\n"), HasSubstr("--encoding"));
  EXPECT_THAT(Reading("a,1 2 3\nb,4 5 6\n"), HasSubstr("both by spaces and by commas"));
}

TEST(TableTest, FlagsSettleIt) {
  EXPECT_EQ(Reading("x,y\n\"1,234\",2\n", {.table = {.decimal_mark = '.'}}), "x y|1234 2|");
  EXPECT_EQ(Reading("x,y\n\"1,234\",2\n", {.table = {.decimal_mark = ','}}), "x y|1.234 2|");
  EXPECT_EQ(Reading("0,1\n5,3\n", {.table = {.header = true}}), "|5 3|");
  EXPECT_EQ(Reading("x;y\n-200,0;err\n1,5;-200\n", {.missing = {"-200", "err"}}), "x y|nan nan|1.5 nan|");
  EXPECT_EQ(Reading("k,x,y,z,zip,n,ok\n1,2,3,4,007,5,TRUE\n",
                    {.table = {.id_column = "K", .columns = {"y", "2"}, .payload_columns = {"5-6"}}}),
            R"(y x|1: 3 2 {"n":5,"ok":true,"zip":"007"}|)");
}

TEST(TableTest, MatchesColumnsToTheCollectionsNames) {
  FileOptions options = {.known_coordinates = [] { return KnownCoordinates{.dimension = 2, .names = {"x", "y"}}; }};
  EXPECT_EQ(Reading("Y,X\n1,2\n", options), "x y|2 1|");
  EXPECT_EQ(Reading("1,\n", options), "|1 nan|");
  EXPECT_THAT(Reading("y,z\n1,2\n", options), HasSubstr("no column for the collection's \"x\""));
  EXPECT_THAT(Reading("x,y,z\n1,2,3\n", options), HasSubstr("--skip-columns"));
  options.queries = true;
  EXPECT_EQ(Reading("y,z\n1,2\n", options), "x y|nan 1|");
  EXPECT_THAT(Reading("a,b\n1,2\n", options), HasSubstr("--columns"));
}

TEST(JsonLinesTest, ReadsAnArrayWithAnObjectOnEachLine) {
  EXPECT_EQ(Reading("[\r{\"vector\":[1]},\r{\"vector\":[2]},\r]"), "|1 {}|2 {}|");
  EXPECT_EQ(Reading("// Saved today\n[{\"vector\":[1]},\n {\"vector\":[2]}]\n"), "|1 {}|2 {}|");
}

}  // namespace
}  // namespace robustnn::files

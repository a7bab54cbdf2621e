#include "client/cli/printer.h"

#include <sstream>

#include "client/cli/value_text.h"
#include "gtest/gtest.h"

namespace robustnn::cli {
namespace {

using namespace std::string_literals;

Record Row(const std::string& id, double distance) { return {{"id", id}, {"distance", distance}}; }

std::string Print(Format format, const std::vector<std::vector<Record>>& batches) {
  std::ostringstream text;
  ListPrinter printer({.stream = &text, .format = format}, Row("", 0));
  for (const std::vector<Record>& batch : batches) EXPECT_EQ(printer.Append(batch), absl::OkStatus());
  EXPECT_EQ(printer.Finish(), absl::OkStatus());
  return text.str();
}

TEST(PrinterTest, JoinsBatchesIntoOneList) {
  const std::vector<std::vector<Record>> batches = {{}, {Row("abc", 1), Row("é", 0.5)}, {Row("d", 20)}};
  EXPECT_EQ(Print(Format::kTable, batches), "id   distance\nabc         1\né         0.5\nd          20\n");
  EXPECT_EQ(Print(Format::kCsv, batches), "id,distance\nabc,1\né,0.5\nd,20\n");
  EXPECT_EQ(Print(Format::kJson, batches), R"([
{"id":"abc","distance":1.0},
{"id":"é","distance":0.5},
{"id":"d","distance":20.0}
]
)");
}

TEST(PrinterTest, AnEmptyListIsStillWellFormed) {
  EXPECT_EQ(Print(Format::kTable, {}), "id  distance\n");
  EXPECT_EQ(Print(Format::kCsv, {}), "id,distance\n");
  EXPECT_EQ(Print(Format::kJson, {}), "[]\n");
}

TEST(ValueTextTest, CsvKeepsFormulasAsTextAndNumbersAsTheyAre) {
  for (const std::string formula : {"=1+1", "+1", "@a", "-1+1", "-", "-inf"})
    EXPECT_EQ(CsvText(formula), "'" + formula);
  for (const std::string plain : {"-1", "-2.5e3", "a=b", ""}) EXPECT_EQ(CsvText(plain), plain);
  EXPECT_EQ(CsvText("=\"a\",b"s), R"("'=""a"",b")");
  EXPECT_EQ(CsvText("a;=b"s), R"("a;=b")");
  EXPECT_EQ(CsvText(0.1), "0.1");
  EXPECT_EQ(CsvText(0.1 + 0.2), "0.30000000000000004");
}

TEST(ValueTextTest, OnlyTablesCutLongLists) {
  EXPECT_EQ(TableText(Numbers(13, 1)), "1,1,1,1,1,1,1,1,1,1,1,1,... (13 in all)");
  EXPECT_EQ(CsvText(Numbers(13, 1)), R"("1,1,1,1,1,1,1,1,1,1,1,1,1")");
}

TEST(ValueTextTest, ACoordinateWithoutANameGoesByItsNumber) {
  const DroppedGaps gaps = {{.coordinate = 3, .gap = 0.5}};
  EXPECT_EQ(TableText(gaps), "3=0.5");
  EXPECT_EQ(JsonText({{"dropped", gaps}}), R"({"dropped":[{"coordinate":3,"name":null,"gap":0.5}]})");
}

TEST(ValueTextTest, APayloadStaysJsonInEveryFormat) {
  const JsonObject payload = {R"({"a":"é\n","b":1.0})"};
  EXPECT_EQ(TableText(payload), payload.text);
  EXPECT_EQ(TableText(JsonObject{"{\"a\":\"\u009b\"}"}), R"({"a":"\u009b"})");
  EXPECT_EQ(CsvText(payload), R"("{""a"":""é\n"",""b"":1.0}")");
  EXPECT_EQ(JsonText({{"payload", payload}}), R"({"payload":)" + payload.text + "}");
}

TEST(ValueTextTest, TablesEscapeWhatATerminalWouldObey) {
  EXPECT_EQ(TableText("a\n\x1b[2J"s), R"("a\n\x1b[2J")");
  EXPECT_EQ(TableText("\u009b"s), R"("\x9b")");
  EXPECT_EQ(TableText("it's 日本"s), "it's 日本");
}

}  // namespace
}  // namespace robustnn::cli

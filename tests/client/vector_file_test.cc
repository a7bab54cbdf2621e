#include "client/files/vector_file.h"

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <numeric>
#include <string>
#include <vector>

#include "client/files/array_reader.h"
#include "client/files/npy_header.h"
#include "fmt/core.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "rapidcheck/gtest.h"
#include "tests/client/temporary_file.h"

namespace robustnn::files {
namespace {

using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;
using Bytes = std::vector<uint8_t>;
using Floats = std::vector<float>;

// The same cases on every run, unless RC_PARAMS asks for others.
[[maybe_unused]] const int kSeeded = setenv("RC_PARAMS", "seed=1 max_success=300", /*replace=*/0);

std::string Gzip(const std::string& content) {
  const TemporaryFile file(content, /*gzipped=*/true);
  std::ifstream stream(file.path(), std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

template <typename Number>
std::string Raw(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

std::string NpyWithHeader(const std::string& header, const std::string& data) {
  return "\x93NUMPY\1\0"s + Raw<uint16_t>({static_cast<uint16_t>(header.size())}) + header + data;
}

std::string Npy(const std::string& descr, const std::string& shape, const std::string& data, bool fortran = false) {
  return NpyWithHeader(fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}  \n", descr,
                                   fortran ? "True" : "False", shape),
                       data);
}

VectorBatch Read(const std::string& content) { return ReadVectorFile(TemporaryFile(content).path()).value(); }

void ExpectRefusedOnOpening(const std::string& content, const std::string& cause) {
  const TemporaryFile file(content);
  const absl::Status status = OpenVectorFile(file.path()).status();
  EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
  EXPECT_THAT(std::string(status.message()), AllOf(HasSubstr(file.path()), HasSubstr(cause)));
}

TEST(VectorFileTest, KeepsBytesAndFlattensTheImagesOfAnIdxFile) {
  const std::string idx = "\0\0\x08\3\0\0\0\2\0\0\0\1\0\0\0\3\1\2\3\4\5\xff"s;
  for (const std::string& content : {idx, Gzip(idx)}) {
    const VectorBatch batch = Read(content);
    EXPECT_EQ(batch.dimension, 3);
    EXPECT_THAT(std::get<Bytes>(batch.values), ElementsAre(1, 2, 3, 4, 5, 255));
  }
}

TEST(VectorFileTest, ReadsIdxNumbersAsBigEndian) {
  EXPECT_THAT(std::get<Floats>(Read("\0\0\x0b\1\0\0\0\2\1\0\xff\xfe"s).values), ElementsAre(256, -2));
  EXPECT_THAT(std::get<Floats>(Read("\0\0\x0d\1\0\0\0\1\x3f\xc0\0\0"s).values), ElementsAre(1.5));
}

TEST(VectorFileTest, ReadsOneAxisAsOneRow) { EXPECT_EQ(Read(Npy("|u1", "3,", "abc")).rows(), 1); }

TEST(VectorFileTest, ReadsHeadersThatOtherWritersSpellDifferently) {
  const VectorBatch batch = Read(NpyWithHeader(R"({"shape":(2L,1L),"fortran_order":False,"descr":"u1"})", "ab"));
  EXPECT_THAT(std::get<Bytes>(batch.values), ElementsAre('a', 'b'));
}

TEST(VectorFileTest, ReadsEveryClassOfHalfPrecisionNumber) {
  const VectorBatch batch = Read(Npy("<f2", "6,", Raw<uint16_t>({0, 1, 0xc100, 0x7bff, 0xfc00, 0x7e00})));
  EXPECT_THAT(std::get<Floats>(batch.values),
              ElementsAre(0, 0x1p-24, -2.5, 65504, -std::numeric_limits<float>::infinity(), IsNan()));
}

TEST(VectorFileTest, NamesTheDoubleThatFloat32CannotHold) {
  const TemporaryFile file(Npy("<f8", "2, 2", Raw<double>({1, INFINITY, -1e39, 4})));
  const auto reader = OpenVectorFile(file.path()).value();
  EXPECT_THAT(std::get<Floats>(reader->Read(1)->values), ElementsAre(1, INFINITY));
  EXPECT_THAT(reader->Read(1).status().ToString(), HasSubstr("row 1, coordinate 0 is beyond the range of float32"));
}

TEST(VectorFileTest, RefusesWhatIsNotAnArrayOfVectors) {
  ExpectRefusedOnOpening("", "empty");
  ExpectRefusedOnOpening("\1\2\3\n", "unknown format");
  ExpectRefusedOnOpening("PK\3\4....", ".npz");
  ExpectRefusedOnOpening("\x93NUMPY\4\0\0\0"s, "version 4");
  ExpectRefusedOnOpening("\x93NUMPY\2\0\xff\xff\xff\xff"s, "header claims 4294967295 bytes");
  ExpectRefusedOnOpening(NpyWithHeader("{'descr': '<f4', 'shape': (1,)}", "abcd"), "header is damaged");
  ExpectRefusedOnOpening(NpyWithHeader("{'descr': [('a', '<f4')]}", ""), "named fields");
  ExpectRefusedOnOpening(Npy("<f4", "-1, 2", ""), "header is damaged");
  ExpectRefusedOnOpening(Npy("<c8", "1,", "12345678"), "type '<c8'");
  ExpectRefusedOnOpening(Npy("<f4", "", "abcd"), "single number");
  ExpectRefusedOnOpening(Npy("<f4", "0, 4", ""), "0 x 4 holds no vectors");
  ExpectRefusedOnOpening(Npy("<f4", "1, 4294967296, 4294967296", ""), "has rows of over");
  ExpectRefusedOnOpening(Npy("<f4", "4611686018427387904, 1", ""), "has more than");
  ExpectRefusedOnOpening(Npy("|u1", "1, 2", "abc"), "more data follows");
}

TEST(VectorFileTest, RefusesAFileCutAnywhereAfterItsMagicBytes) {
  const std::string whole = Npy("<f4", "2, 2", Raw<float>({1, 2, 3, 4}));
  for (const std::string& content : {whole, Gzip(whole)}) {
    for (size_t size = 6; size < content.size(); ++size) ExpectRefusedOnOpening(content.substr(0, size), "truncated");
  }
  ExpectRefusedOnOpening(Gzip(whole.substr(0, whole.size() - 1)), "truncated");
}

TEST(VectorFileTest, RefusesAWrongChecksumBeyondTheFirstBuffer) {
  std::string content = Gzip(Npy("|u1", "1000, 1000", std::string(1'000'000, 'x')));
  content[content.size() - 5] ^= 1;
  ExpectRefusedOnOpening(content, "damaged gzip data");
}

TEST(VectorFileTest, NamesAPathThatCannotBeRead) {
  EXPECT_EQ(OpenVectorFile("absent.npy").status().message(), "absent.npy: No such file or directory");
  EXPECT_EQ(OpenVectorFile(".").status().message(), ".: Is a directory");
}

RC_GTEST_PROP(VectorFileTest, AnyOrderWindowAndBatchSizeGiveTheSameRows, (bool fortran, bool gzipped)) {
  const auto between = [](size_t least, size_t most) {
    return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
  };
  const size_t rows = between(1, 20);
  const size_t height = between(1, 4);
  const size_t width = between(1, 4);
  Floats expected(rows * height * width);
  std::iota(expected.begin(), expected.end(), 0.0F);
  std::vector<int16_t> stored(expected.size());
  for (size_t i = 0; i < stored.size(); ++i) {
    const size_t transposed = (i / width / height) + (rows * ((i / width % height) + (height * (i % width))));
    stored[fortran ? transposed : i] = static_cast<int16_t>(i);
  }
  const TemporaryFile file(Npy("<i2", fmt::format("{}, {}, {}", rows, height, width), Raw(stored), fortran), gzipped);

  InputFile input = InputFile::Open(file.path()).value();
  const ArrayLayout layout = ReadNpyHeader(input).value();
  const auto reader = OpenArrayReader(std::move(input), layout, /*window_bytes=*/between(0, 200)).value();
  Floats found;
  while (found.size() < expected.size()) {
    const Floats batch = std::get<Floats>(reader->Read(between(1, 7)).value().values);
    found.insert(found.end(), batch.begin(), batch.end());
  }
  RC_ASSERT(found == expected);
  RC_ASSERT(reader->Read(1).value().rows() == 0U);
}

RC_GTEST_PROP(VectorFileTest, AChangedByteGivesAnErrorOrRowsThatTheFileCanHold, (char byte, bool idx)) {
  std::string content = idx ? "\0\0\x08\2\0\0\0\2\0\0\0\3uvwxyz"s : Npy("|u1", "2, 3", "abcdef");
  content[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, content.size()))] = byte;
  const absl::StatusOr<VectorBatch> batch = ReadVectorFile(TemporaryFile(content).path());
  if (batch.ok()) {
    const size_t values = batch->rows() * batch->dimension;
    RC_ASSERT(values <= content.size());
  } else {
    RC_ASSERT(absl::IsInvalidArgument(batch.status()));
  }
}

TEST(JsonLinesTest, ReadsIdsAndPayloadsPastBlankLinesAndWindowsEndings) {
  for (const bool gzipped : {false, true}) {
    const TemporaryFile file(
        "\xEF\xBB\xBF\r\n{\"id\":7,\"vector\":[1,null]}\r\n \r\n"
        R"({"payload":{"a":1},"vector":[3,4],"id":"b"})",
        gzipped);
    const std::unique_ptr<VectorReader> reader = OpenVectorFile(file.path()).value();
    EXPECT_EQ(reader->info().rows, 2);
    const VectorBatch batch = reader->Read(5).value();
    EXPECT_THAT(batch.ids, ElementsAre("7", "b"));
    EXPECT_THAT(std::get<Floats>(batch.values), ElementsAre(1, IsNan(), 3, 4));
    EXPECT_EQ(batch.payloads.at(1).fields().at("a").int_value(), 1);
    EXPECT_EQ(reader->Read(5).value().rows(), 0);
  }
}

TEST(JsonLinesTest, ReadsLinesThatSpanItsBuffer) {
  std::string text;
  for (int row = 0; row < 9; ++row) text += fmt::format("{{\"vector\":{}[{}]}}\n", std::string(row * 20'000, ' '), row);
  const VectorBatch batch = ReadVectorFile(TemporaryFile(text).path()).value();
  EXPECT_THAT(std::get<Floats>(batch.values), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8));
  EXPECT_THAT(batch.ids, ElementsAre());
}

TEST(JsonLinesTest, AnErrorGivesTheLine) {
  const auto refusal = [](const std::string& line) {
    return ReadVectorFile(TemporaryFile("{\"id\":0,\"vector\":[1,2]}\n\n" + line).path()).status().ToString();
  };
  EXPECT_THAT(refusal(R"({"id":1,"vector":[1]})"),
              HasSubstr("line 3: its vector has dimension 1, but the first has 2"));
  EXPECT_THAT(refusal(R"({"vector":[1,2]})"), HasSubstr("line 3: it has no \"id\""));
  EXPECT_THAT(refusal(R"({"id":1,"vector":[1,)"), AllOf(HasSubstr("line 3: not JSON"), HasSubstr("one whole object")));
  EXPECT_THAT(refusal(R"({"id":1,"vector":[1,-Infinity]})"), HasSubstr("written in quotes"));
  EXPECT_THAT(refusal(std::string(17 << 20, 'x')), HasSubstr("line 3: it is longer than"));
  ExpectRefusedOnOpening("\n \n", "empty");
  ExpectRefusedOnOpening(R"([{"vector":[1]},{"vector":[2]}])", "JSON array");
  ExpectRefusedOnOpening("\xFF\xFE{\0}"s, "not UTF-16LE at byte 4");
}

}  // namespace
}  // namespace robustnn::files

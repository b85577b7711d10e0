#include <fmt/format.h>

#include <fstream>
#include <set>
#include <sstream>

#include "graph/operators.hpp"
#include "support/support.hpp"

namespace inframe::test {
namespace {

TEST(OperatorTable, IsWhatTheManualLists) {
  std::multiset<std::string> in_table;
  for (const graph::Operator& row : graph::operator_table()) {
    if (row.onnx.resolve == nullptr) continue;
    in_table.insert(fmt::format("{} {}-{}", row.name, row.onnx.first_opset, row.onnx.last_opset));
  }

  // A row of the manual's table is "| opsets | `Name`, `Name`... |".
  std::ifstream manual("docs/operators.md");
  ASSERT_TRUE(manual) << "run this from the repository's root";
  std::multiset<std::string> in_manual;
  for (std::string line; std::getline(manual, line);) {
    std::istringstream words(line);
    std::string bar;
    std::string opsets;
    if (!(words >> bar >> opsets) || bar != "|" || opsets.find_first_not_of("0123456789-") != std::string::npos)
      continue;
    for (std::string name; std::getline(words, name, '`') && std::getline(words, name, '`');) {
      in_manual.insert(fmt::format("{} {}", name, opsets));
    }
  }
  EXPECT_EQ(in_manual, in_table);
}

TEST(OperatorTable, KnowsWhichOperatorsAreElementwise) {
  for (const char* op : {"Add", "Where", "Cast", "GeluTanh"}) EXPECT_TRUE(graph::is_elementwise(op)) << op;
  for (const char* op : {"Clip", "Expand", "Conv", "NoSuchOperator"}) EXPECT_FALSE(graph::is_elementwise(op)) << op;
}

}  // namespace
}  // namespace inframe::test

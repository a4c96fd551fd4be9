// ONNX's own node tests, from Debian's libonnx-testdata or any later release.
#include <fmt/format.h>

#include "compiler/io/files.h"
#include "compiler/io/onnx/tests/support.h"

namespace tileproof::onnx {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFolder = TILEPROOF_ONNX_DATA "/node";

constexpr std::string_view kOnMachine =
    " Abs Add Cast CastLike Celu Clip Concat Conv Cosh Div Elu Erf Exp Expand Flatten Gather GatherND Gelu Gemm "
    "GlobalAveragePool GlobalMaxPool HardSigmoid HardSwish Identity LayerNormalization LeakyRelu MatMul Max Mean Min "
    "Mul Neg PRelu Pad Pow Reciprocal ReduceL1 ReduceL2 ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum "
    "ReduceSumSquare Relu Reshape ScatterND Selu Sigmoid Sign Sinh Slice Softmax Softsign Split Sqrt Squeeze Sub Sum "
    "Tanh ThresholdedRelu Tile Transpose Unsqueeze Where ";

/// Their cases have no float output, or are refused on the machine.
constexpr std::string_view kOnlyFolded =
    " And ArgMax ArgMin Ceil Constant ConstantOfShape Cos CumSum Equal Floor GatherElements Greater GreaterOrEqual "
    "IsNaN Less LessOrEqual Log Mod Not Or Range Round Shape Sin Size Trilu Xor ";

struct NodeCase {
  std::string name;
  Model model;
  Options options{};
  std::map<std::string, Value> expected{};
};

/// Those whose operators are all in `ops`.
std::vector<NodeCase> cases_of(std::string_view ops) {
  std::vector<NodeCase> cases;
  for (const fs::path& folder : std::set<fs::path>(fs::directory_iterator(kFolder), {})) {
    NodeCase each{folder.filename(), read_model(read_file(folder / "model.onnx"))};
    const auto is_listed = [&](const Node& node) { return ops.find(" " + node.op + " ") != std::string_view::npos; };
    if (!std::ranges::all_of(each.model.nodes, is_listed)) continue;
    const auto read = [&](std::string_view role, const auto& declarations, auto& values) {
      for (std::size_t index = 0; index < declarations.size(); ++index) {
        if (declarations[index].type == DataType::Undefined) continue;
        values[declarations[index].name] =
            read_tensor(read_file(folder / fmt::format("test_data_set_0/{}_{}.pb", role, index)));
      }
    };
    read("input", each.model.inputs, each.options.given);
    read("output", each.model.outputs, each.expected);
    cases.push_back(std::move(each));
  }
  return cases;
}

/// These, and the reasons that hold both on the machine and for constants.
Names with_common_reasons(Names reasons) {
  reasons.insert(reasons.end(), {"only as a patch embedding", "it is no tensor", "string is not supported",
                                 "uint64 is not supported", "it reduces an empty tensor", "the model has opset",
                                 "float8", "float4", "int4 is not supported", "int2 is not supported"});
  return reasons;
}

/// Counts the cases that pass, and those refused for each of `reasons`. Any other outcome fails the test.
std::map<std::string, int> outcomes(const std::vector<NodeCase>& cases, const Names& reasons) {
  std::map<std::string, int> counts;
  for (const NodeCase& each : cases) {
    SCOPED_TRACE(each.name);
    Imported model;
    try {
      model = import_model(each.model, each.options);
    } catch (const InputError& error) {
      const std::string_view cause = error.what();
      const auto reason =
          std::ranges::find_if(reasons, [&](const auto& text) { return cause.find(text) != cause.npos; });
      EXPECT_NE(reason, reasons.end()) << cause;
      if (reason != reasons.end()) ++counts[*reason];
      continue;
    }
    // The commands warn of an output that is not finite, and of a weight that is clamped.
    const auto overflows = [](const auto& output) {
      return std::ranges::any_of(numbers_of(output.second), [](double number) {
        return std::isfinite(number) && std::abs(number) >= kF16Overflow;
      });
    };
    const auto clamps = [](const std::string& remark) { return remark.find("clamped") != std::string::npos; };
    if (std::ranges::any_of(model.attached.remarks, clamps) || std::ranges::any_of(each.expected, overflows)) {
      ++counts["beyond F16"];
      continue;
    }
    const auto outputs = execute(model, each.options);
    for (const auto& [name, wanted] : each.expected) expect_near(outputs.at(name), wanted);
    ++counts["passed"];
  }
  for (const auto& [outcome, count] : counts) fmt::print("{:5}  {}\n", count, outcome);
  return counts;
}

TEST(OnnxNodes, EveryFloatCasePassesOrIsRefusedForADocumentedReason) {
  std::vector<NodeCase> cases = cases_of(kOnMachine);
  std::erase_if(cases, [](const NodeCase& each) {
    const auto is_integer = [](DataType type) { return size_of(type) > 0 && !is_float(type); };
    const DataType output = each.model.outputs[0].type;
    return is_integer(each.model.inputs[0].type) && is_integer(output);
  });
  const Names reasons = with_common_reasons({"it is an empty tensor", "too large for F16 to tell apart",
                                             "bfloat16 is not supported", "supported only on constants"});
  const std::string manual = read_file(TILEPROOF_SOURCE_DIR "/docs/onnx.md");
  for (const std::string& reason : reasons) EXPECT_THAT(manual, HasSubstr(reason));
  auto counts = outcomes(cases, reasons);
  EXPECT_GE(counts["passed"], 279);
  EXPECT_LE(counts["beyond F16"], 1);
}

TEST(OnnxNodes, FoldingAgreesWithEveryCase) {
  std::vector<NodeCase> cases = cases_of(std::string(kOnMachine).append(kOnlyFolded));
  // This data keeps bfloat16 in tensors of another type.
  std::erase_if(cases, [](const NodeCase& each) { return each.name.find("BFLOAT16") != std::string::npos; });
  for (NodeCase& each : cases) {
    for (auto& [name, value] : each.options.given) {
      value.name = name;
      each.model.initializers.push_back(value);
    }
    each.options.given.clear();
    for (Declaration& output : each.model.outputs) {
      each.model.nodes.push_back({"Cast", {output.name}, {output.name + ".real"}, {{"to", 11}}});
      auto entry = each.expected.extract(output.name);
      output.name += ".real";
      if (entry) each.expected[output.name] = entry.mapped();
    }
  }
  EXPECT_GE(outcomes(cases, with_common_reasons({"empty tensor", "batch_dims"}))["passed"], 518);
}

}  // namespace
}  // namespace tileproof::onnx

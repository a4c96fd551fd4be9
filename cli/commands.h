// The commands, as plain functions of plain options. Only main.cpp knows the command-line library.
#pragma once

#include "props/jobs/pass_options.h"

namespace tileproof::cli {

enum class Exit { Holds = 0, Fault = 1, BadInput = 2, NoVerdict = 3, InternalFault = 4 };

/// How a file is read.
struct ModelOptions {
  std::optional<int> tiles{};
  std::optional<int> fp8_scale{};
  std::vector<std::string> dims{};
  std::vector<std::string> inputs{};
};

/// The program or two that a command is about, and their passes.
struct Subject {
  std::string file{};
  std::string second_file{};
  ModelOptions model{};
  PassOptions passes{};
  std::optional<std::uint64_t> seed{};
  bool are_apart = false;  ///< Whether each file is compiled by itself, and neither is held to the other.
};

struct VerifyOptions {
  PassOptions passes{};
  std::optional<std::uint64_t> seed{};
  std::optional<std::uint64_t> cases{};
  std::optional<std::chrono::milliseconds> time{};
  std::vector<std::string> families{};
  std::string shard{};
  std::string machine{};
  std::optional<std::uint64_t> validate_every{};
  int jobs = 0;  ///< 0 for one on each core.
  std::optional<std::string> out{};
  bool resume = false;
  bool begin = false;
  std::string corpus{};
  std::vector<std::string> paths{};  ///< Of programs to start from.
  std::string since{};
  bool fail_fast = false;
};

struct GenerateOptions {
  std::optional<std::uint64_t> seed{};
  std::optional<std::uint64_t> cases{};
  std::vector<std::string> families{};
  std::string machine{};
  std::string out{};
  std::optional<std::string> mlir_opt{};
};

struct ReportOptions {
  std::vector<std::string> folders{};
  std::string out{};
  PassOptions passes{};
  std::string corpus{};
  std::string since{};
};

struct ProveOptions {
  Subject subject{};
  bool lemmas = false;
  std::optional<std::chrono::milliseconds> timeout{};
  std::string smt2{};
  std::string out = "findings";
  std::string corpus{};
  std::optional<std::uint64_t> cases{};
  int jobs = 0;
  std::string machine{};
  std::optional<std::chrono::milliseconds> time{};
};

struct ShrinkOptions {
  Subject subject{};
  std::string output_file{};
  std::string test{};
  std::optional<std::chrono::milliseconds> time{};
};

struct MutantsOptions {
  std::optional<std::uint64_t> seeds{};
  std::optional<std::uint64_t> cases{};
  std::vector<std::string> only{};
  int jobs = 0;
};

struct CorpusOptions {
  std::string corpus{};
  PassOptions passes{};
  std::vector<std::string> files{};  ///< To add.
  std::string known{};
};

struct CompileCommand {
  Subject subject{};
  std::string output_file{};
  std::string plan_file{};
};

struct RunOptions {
  Subject subject{};
  std::vector<std::string> outputs{};
  std::vector<std::string> expected{};
  bool on_interpreter = false;
  int jobs = 0;
  bool check = false;
  int runs = 1;
  std::string profile{};
};

struct CostOptions {
  Subject subject{};
  bool audit = false;
  std::string profile{};
};

Exit verify_command(const VerifyOptions& typed, bool json);
Exit generate_command(const GenerateOptions& options, bool json);
Exit report_command(const ReportOptions& options, bool json);
Exit check_command(const Subject& subject, bool json);
Exit prove_command(const ProveOptions& options, bool json);
Exit shrink_command(const ShrinkOptions& options, bool json);
Exit mutants_command(const MutantsOptions& options, bool json);
Exit corpus_run_command(const CorpusOptions& options, bool json);
Exit corpus_add_command(const CorpusOptions& options, bool json);
Exit corpus_list_command(const CorpusOptions& options, bool json);
Exit compile_command(const CompileCommand& options, bool json);
Exit run_command(const RunOptions& options, bool json);
Exit cost_command(const CostOptions& options, bool json);
Exit passes_command(bool json);

}  // namespace tileproof::cli

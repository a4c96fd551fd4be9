#include <fmt/format.h>

#include "cli/shared/mlir.h"
#include "cli/shared/models.h"
#include "cli/shared/named_files.h"
#include "cli/shared/onnx.h"
#include "cli/shared/output.h"
#include "cli/shared/progress.h"
#include "compiler/io/files.h"
#include "props/cases/mlir_text.h"
#include "props/jobs/case_jobs.h"

namespace tileproof::cli {

Exit shrink_command(const ShrinkOptions& options, bool json) {
  const Subject& subject = options.subject;
  const PassSetup setup = set_up_passes(subject.passes, Workload::OneProgram);
  if (is_mlir(subject) && (!setup.mlir || !subject.second_file.empty() || !options.test.empty()))
    throw InputError("MLIR shrinks under a pipeline: give one file and --mlir-opt CMD, and no --test");
  const Case content = load_question(subject, setup).content;
  // A saved case may be shrunk in place, since the result is a case of the same fault.
  if (is_onnx(subject.file) || !read_case(subject.file).has_header ||
      (content.mlir && read_case(subject.file).signature.empty()))
    require_sources_kept({files_read(subject)}, {options.output_file});
  const bool to_file = !options.output_file.empty() && options.output_file != kStandardStream;
  const ShrinkBudget budget{options.time.value_or(std::chrono::minutes(2)), [] { return !was_interrupted(); }};
  catch_interrupts();
  const CaseFile shrunk = options.test.empty() ? shrink_by_checks(content, subject.file, setup.verifier, budget)
                                               : shrink_by_command(content, options.test, budget);
  const std::size_t steps = count_steps(shrunk.content);
  if (to_file) write_file(options.output_file, to_text(shrunk));
  if (json) {
    print_json({{"steps", steps},
                {"steps_before", count_steps(content)},
                {"signature", shrunk.signature},
                {"case", options.output_file},
                {"text", to_text(shrunk)}});
    return Exit::Holds;
  }
  if (!to_file) print(to_text(shrunk));
  fmt::print(stderr, "shrunk from {} to {}\n", count_of(count_steps(content), "step"), steps);
  return Exit::Holds;
}

}  // namespace tileproof::cli

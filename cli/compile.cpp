#include "cli/shared/models.h"
#include "cli/shared/named_files.h"
#include "cli/shared/output.h"
#include "cli/shared/progress.h"
#include "compiler/io/files.h"
#include "props/jobs/compiling.h"

namespace tileproof::cli {

Exit compile_command(const CompileCommand& options, bool json) {
  const Subject& subject = options.subject;
  Model model = load_model(subject.file, subject);
  require_sources_kept({files_read(subject), weight_paths(model)}, {options.output_file, options.plan_file});
  const bool to_file = !options.output_file.empty() && options.output_file != kStandardStream;
  const bool saves_plan = !options.plan_file.empty();
  if (saves_plan && !std::holds_alternative<Graph>(model.content.program))
    throw InputError("--save-plan takes a graph or an ONNX model; a tile program has no plan");
  if (options.plan_file == kStandardStream && (json || !to_file))
    throw InputError("standard output can take only one of the program, --json and --save-plan -");
  if (const auto finding = static_finding(model.content.program)) return report_finding(*finding, json);
  const Progress milestones = milestones_for(model.content.program);
  Program plan = Graph{};
  Program compiled = compile_model(std::move(model.content.program), subject.passes, TileInput::Optimise, milestones,
                                   saves_plan ? &std::get<Graph>(plan) : nullptr);
  if (saves_plan) {
    save_weights(plan, model, options.plan_file);
    write_file(options.plan_file, to_text(plan));
  }
  save_weights(compiled, model, options.output_file);
  const auto& program = std::get<TileProgram>(compiled);
  if (to_file) write_file(options.output_file, to_text(program));
  if (json) {
    print_json({{"steps", count_steps(program)},
                {"buffers", program.buffers.size()},
                {"assumptions", assumption_names(program.assumptions)},
                {to_file ? "file" : "text", to_file ? options.output_file : to_text(program)}});
  } else if (!to_file) {
    print(to_text(program));
  }
  return Exit::Holds;
}

}  // namespace tileproof::cli

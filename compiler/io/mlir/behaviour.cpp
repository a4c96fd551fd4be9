#include "compiler/io/mlir/behaviour.h"

#include <fmt/format.h>

#include <algorithm>

namespace tileproof::mlir {
namespace {

using Kind = Type::Kind;

bool is_constant(const Value& memref) { return std::get<View>(memref).buffer->owner == Allocation::Owner::Constant; }

class Caller {
 public:
  Caller(const Function& function, const Function& original, Terms& terms, Runs& runs)
      : function_(function), original_(original), runs_(runs), run_(function.symbols, terms, runs.layouts) {
    run_.is_first = &function.op == &original.op;
    run_.latitude = run_.is_first ? kFixedOrder : 0;
    run_.call_external = [this](const Operation& call, const Operation& callee) { call_external(call, callee); };
  }

  ~Caller() { runs_.work += run_.memory.spent(); }

  Behaviour call() && {
    const auto placed = [&](std::string_view message) { return fmt::format("{} {}", run_.place(), message); };
    constexpr std::string_view kMalformed = "is not in the form that the reader expects";
    try {
      run_.enter(&function_.op);
      call_and_observe();
    } catch (const Fault& fault) {
      throw Fault(fault.kind, placed(fault.what()));
    } catch (const Unsupported& error) {
      throw Unsupported(placed(error.what()));
    } catch (const InputError&) {
      throw Unsupported(placed(kMalformed));
    } catch (const std::out_of_range&) {
      throw Unsupported(placed(kMalformed));
    } catch (const std::bad_variant_access&) {
      throw Unsupported(placed(kMalformed));
    } catch (const std::bad_optional_access&) {
      throw Unsupported(placed(kMalformed));
    }
    return {std::move(events_), run_.memory.first_doubt(), run_.reduces_in_parallel, std::move(run_.assumptions)};
  }

 private:
  struct Visible {
    std::string name;
    Type type;
    Value value;
  };

  void overwrite(const View& view, const std::string& name, const Type& type) {
    if (!type.format) throw Unsupported(fmt::format("takes integers from outside, in {}", type.text));
    const std::uint32_t source = run_.terms.number_of({name, *type.format, view.sizes});
    std::int64_t position = 0;
    run_.memory.for_each(view.sizes, [&](const Shape& index) {
      run_.memory.store(view, index, term_datum(run_.terms.input(source, position++)));
    });
  }

  Value input(const std::string& name, const Type& type) {
    if (type.kind == Kind::Other || !type.format)
      throw Unsupported(fmt::format("takes the type {}, which is not read", type.text));
    if (std::ranges::count(type.shape, kDynamic) > 0) throw Unsupported("takes the dynamic shape " + type.text);
    const View view = run_.allocate_outside(type, type.shape, name);
    if (type.kind == Kind::Memref) view.buffer->name = name;
    overwrite(view, name, type);
    for (Cell& cell : view.buffer->cells) cell.line = 0;
    view.buffer->writes = 0;
    return type.kind == Kind::Scalar ? Value(run_.memory.load(view, {})) : Value(view);
  }

  Observed observe(const Visible& visible) {
    Observed observed{visible.name, visible.type.format};
    const auto* view = std::get_if<View>(&visible.value);
    if (view == nullptr) observed.cells.push_back({std::get<Datum>(visible.value)});
    observed.shape = view != nullptr ? view->sizes : Shape{};
    // A name and a shape take as much room as a few elements.
    run_.memory.hold(multiply_add(1, count_of(observed.shape), 8));
    if (view != nullptr) {
      run_.memory.use(*view->buffer);
      run_.memory.for_each(view->sizes,
                           [&](const Shape& index) { observed.cells.push_back(run_.memory.cell(*view, index)); });
    }
    for (Cell& cell : observed.cells) {
      if (cell.datum.kind == Datum::Kind::Layout) cell.datum.kind = Datum::Kind::Integer;
    }
    return observed;
  }

  void observe_globals(Event& event) {
    for (const Visible& global : globals_) {
      event.values.push_back(observe(global));
      event.values.back().is_gone = !function_.symbols.globals.contains(global.name.substr(1));
    }
  }

  /// Lists each element of a memref that is also one of an earlier memref.
  std::string sharing(const std::vector<Visible>& memrefs) {
    std::string text;
    std::map<const Cell*, std::pair<const Visible*, std::int64_t>> owners;
    const auto buffer_of = [](const Visible& each) { return std::get<View>(each.value).buffer; };
    run_.memory.spend(std::ssize(memrefs) * std::ssize(memrefs) / 8);
    for (const Visible& memref : memrefs) {
      const auto& view = std::get<View>(memref.value);
      if (std::ranges::count(memrefs, view.buffer, buffer_of) == 1 && !may_repeat(view)) continue;
      std::int64_t position = 0;
      run_.memory.for_each(view.sizes, [&](const Shape& index) {
        const auto [entry, is_new] = owners.try_emplace(&run_.memory.cell(view, index), &memref, position++);
        const auto [owner, place] = entry->second;
        if (is_new) return;
        run_.memory.hold(1);
        text += fmt::format("{} {} {} {};", memref.name, position, owner->name, place);
      });
    }
    return text;
  }

  /// The caller may write or free each of `memrefs`, which reaches a result in the same buffer, wherever it lies.
  void note_shared_buffers(const Visible& result, const std::vector<Visible>& memrefs) {
    const Allocation& own = *std::get<View>(result.value).buffer;
    for (const Visible& memref : memrefs) {
      const Allocation* other = std::get<View>(memref.value).buffer.get();
      if (memref.name != result.name && (other == &own || other == own.lender.get()))
        run_.assume(fmt::format("{} may be in the buffer of {}", result.name, memref.name));
      if (other->is_cloned && (own.is_cloned || (own.lender && own.lender->is_cloned)))
        run_.assume(fmt::format("the caller does not write {}, which is one side of a clone", memref.name));
    }
  }

  /// Both functions call the same external one, so the first module's word on it holds.
  void call_external(const Operation& call, const Operation& declared) {
    const auto first = original_.symbols.functions.find(symbol(call, "callee"));
    const Operation& callee = first != original_.symbols.functions.end() ? *first->second : declared;
    const Signature signature = signature_of(callee);
    require_same_callee(signature, signature_of(declared));
    require_same_attributes(callee, declared);
    run_.memory.spend(weight_of(callee) * std::ssize(call.operands));
    run_.memory.require_no_trial();
    if (run_.memory.is_unordered()) throw Unsupported("calls an external function in no stated order");
    Event event{symbol(call, "callee"), call.line};
    const auto answer = [&](const std::string& name) { return fmt::format("call#{}.{}", events_.size(), name); };
    std::vector<Visible> written = globals_;
    std::vector<Visible> memrefs = globals_;
    for (std::size_t at = 0; at < call.operands.size(); ++at) {
      const auto has_access = [&](std::string_view access) {
        return argument_says(callee, at, fmt::format("bufferization.access = \"{}\"", access));
      };
      const Visible operand{fmt::format("operand#{}", at), *call.operands[at].type, run_.operand(call, at)};
      event.values.push_back(observe(operand));
      // What a callee leaves unwritten of a memref stays there. A tensor's old elements are lost.
      const Kind kind = signature.arguments.at(at).kind;
      if ((has_access("write") && kind == Kind::Tensor) || (has_access("none") && kind != Kind::Scalar))
        std::ranges::fill(event.values.back().cells, Cell{{Datum::Kind::Unspecified}});
      if (operand.type.kind != Kind::Memref) continue;
      memrefs.push_back(operand);
      if (has_access("read") || has_access("none")) continue;
      // The callee may write what is not constant, so a constant cannot stand for a copy of it.
      if (is_constant(operand.value)) {
        event.sharing += operand.name;
      } else {
        written.push_back(operand);
      }
    }
    observe_globals(event);
    run_.memory.hold(8);
    if (!written.empty()) event.sharing += sharing(memrefs);
    for (const Visible& memref : written) overwrite(std::get<View>(memref.value), answer(memref.name), memref.type);
    // It may read any operand after those writes.
    for (const Value& operand : run_.operands(call)) {
      if (const auto* view = std::get_if<View>(&operand)) run_.memory.use(*view->buffer);
    }
    for (std::size_t at = 0; at < call.results.size(); ++at) {
      // A memref could be any memory. One that stands for a tensor is a value of its own.
      if (call.results[at].type->kind == Kind::Memref && signature.results.at(at).kind != Kind::Tensor)
        throw Unsupported("gets a memref from an external function");
      run_.define(call, input(answer(fmt::format("result#{}", at)), *call.results[at].type), at);
    }
    events_.push_back(std::move(event));
  }

  /// An earlier call may have changed them, so their initial values do not count.
  void make_globals() {
    for (const auto& [name, global] : original_.symbols.globals) {
      if (global->find("constant") != nullptr) continue;
      const Type type = parse_type(attribute(*global, "type").text);
      globals_.push_back({'@' + name, type, input('@' + name, type)});
      run_.globals[name] = std::get<View>(globals_.back().value);
      run_.globals[name].buffer->owner = Allocation::Owner::Global;
    }
  }

  /// A result may have become an argument after the others, which the caller allocates.
  void call_and_observe() {
    const Signature wanted = signature_of(original_.op);
    const Signature own = signature_of(function_.op);
    if (own.arguments.size() < wanted.arguments.size() ||
        own.arguments.size() + own.results.size() != wanted.arguments.size() + wanted.results.size())
      throw Unsupported("has gained or lost arguments or results, which cannot be matched");
    if (original_.op.find("llvm.emit_c_interface") != nullptr && function_.op.find("llvm.emit_c_interface") == nullptr)
      throw Unsupported("has lost llvm.emit_c_interface, by which it may be called");
    make_globals();
    Values arguments;
    for (std::size_t at = 0; at < own.arguments.size(); ++at) {
      const Type& type = own.arguments[at];
      const bool is_result = at >= wanted.arguments.size();
      if (is_result && (type.kind != Kind::Memref || std::ranges::count(type.shape, kDynamic) > 0))
        throw Unsupported("has gained an argument of the type " + type.text);
      if (is_result) {
        arguments.emplace_back(run_.allocate_outside(type, type.shape, fmt::format("%arg{}", at)));
        continue;
      }
      const std::string name = fmt::format("%arg{}", at);
      require_alike(wanted.arguments[at], type, name);
      const bool was_memref = wanted.arguments[at].kind == Kind::Memref;
      arguments.push_back(input(name, was_memref ? wanted.arguments[at] : type));
      if (was_memref) require_layout(arguments.back(), type, name);
      if (type.kind == Kind::Tensor && is_read_only(original_.op, at) && !is_read_only(function_.op, at))
        throw Unsupported(fmt::format("has lost bufferization.writable = false, so {} may be overwritten", name));
    }
    const Values results = run_.call(function_.op, arguments);
    if (!run_.transfers.empty()) throw Unsupported("leaves a DMA under way");

    Event event{.line = run_.memory.line};
    std::vector<Visible> memrefs;
    for (std::size_t at = 0; at < wanted.arguments.size(); ++at) {
      const Visible argument{fmt::format("%arg{}", at), wanted.arguments[at], arguments[at]};
      const bool is_freed = own.arguments[at].kind == Kind::Memref && !*std::get<View>(argument.value).buffer->is_live;
      if (is_freed && argument.type.kind == Kind::Tensor)
        throw Fault(Fault::Kind::Lifetime, "comes after a dealloc of " + argument.name);
      if (argument.type.kind == Kind::Memref && !is_freed) memrefs.push_back(argument);
      if (argument.type.kind != Kind::Memref && !is_read_only(original_.op, at)) continue;
      event.values.push_back(is_freed ? Observed{.name = argument.name, .is_freed = true} : observe(argument));
      // A constant cannot take even the value that it holds.
      if (const auto* view = std::get_if<View>(&argument.value);
          is_freed || (view != nullptr && view->buffer->writes > 0))
        run_.assume(argument.name + " may be written");
    }
    observe_globals(event);
    memrefs.insert(memrefs.end(), globals_.begin(), globals_.end());
    std::vector<Visible> arrays;
    std::size_t returned = 0;
    std::size_t passed = wanted.arguments.size();
    for (std::size_t at = 0; at < wanted.results.size(); ++at) {
      const bool is_passed = wanted.results[at].kind != Kind::Scalar && passed < arguments.size();
      const Visible result{fmt::format("result#{}", at), wanted.results[at],
                           is_passed ? arguments[passed] : results.at(returned)};
      require_alike(result.type, is_passed ? own.arguments[passed++] : own.results.at(returned++), result.name);
      event.values.push_back(observe(result));
      if (result.type.kind != Kind::Scalar) arrays.push_back(result);
      if (result.type.kind != Kind::Memref) continue;
      if (!is_passed) require_layout(result.value, result.type, result.name);
      memrefs.push_back(result);
      event.values.back().is_borrowed = std::get<View>(result.value).buffer->owner == Allocation::Owner::Borrowed;
      // The caller may neither write nor free such a result.
      if (is_constant(result.value)) event.sharing += result.name;
    }
    event.sharing += sharing(memrefs);
    for (const Visible& result : arrays) note_shared_buffers(result, memrefs);
    events_.push_back(std::move(event));
  }

  const Function& function_;
  const Function& original_;
  Runs& runs_;
  Executor run_;
  std::vector<Visible> globals_;
  std::vector<Event> events_;
};

}  // namespace

Behaviour behaviour_of(const Function& function, const Function& original, Terms& terms, Runs& runs) {
  return Caller(function, original, terms, runs).call();
}

}  // namespace tileproof::mlir

#include "compiler/io/mlir/behaviour.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/io/mlir/cursor.h"

namespace tileproof::mlir {
namespace {

using Kind = Type::Kind;

struct Signature {
  std::vector<Type> arguments{};
  std::vector<Type> results{};
};

Signature signature_of(const Operation& function) {
  Signature signature;
  Cursor in{attribute(function, "function_type").text};
  in.expect("(");
  in.list(")", [&] { signature.arguments.push_back(parse_type(in.until(",)"))); });
  in.expect("->");
  if (in.accept("(")) {
    in.list(")", [&] { signature.results.push_back(parse_type(in.until(",)"))); });
  } else {
    signature.results.push_back(parse_type(in.until("")));
  }
  return signature;
}

bool argument_says(const Operation& function, std::size_t argument, std::string_view text) {
  const Attribute* all = function.find("arg_attrs");
  if (all == nullptr) return false;
  Cursor in{all->text};
  in.accept("[");
  for (; argument > 0 && in.peek() != '\0'; --argument, in.accept(",")) in.until(",");
  return in.until(",").find(text) != std::string_view::npos;
}

/// A tensor may become a memref, and a `?` a number or the reverse.
bool are_alike(const Type& before, const Type& after) {
  const auto agree = [](std::int64_t a, std::int64_t b) { return a == b || a == kDynamic || b == kDynamic; };
  const bool has_its_kind = after.kind == before.kind || (before.kind == Kind::Tensor && after.kind == Kind::Memref);
  return has_its_kind && before.format == after.format && before.bits == after.bits &&
         std::ranges::equal(before.shape, after.shape, agree);
}

void require_alike(const Type& before, const Type& after, const std::string& name) {
  if (after.kind == Kind::Other) throw Unsupported(fmt::format("has the type {}, which is not read", after.text));
  if (!are_alike(before, after))
    throw InterfaceChange(fmt::format("{} has the type {} before and {} after", name, before.text, after.text));
  if (before.kind == Kind::Memref && before.space != after.space)
    throw Unsupported(fmt::format("gives {} another memory space, in {}", name, after.text));
}

/// A memref that crosses the call must be what both sides take it for.
void require_layout(Value value, const Type& type, const std::string& name) {
  if (!conform(std::get<View>(value), type))
    throw Unsupported(fmt::format("gives {} another layout, which need not be that of {}", name, type.text));
}

/// One external function serves both modules, so each must declare it alike.
void require_same_callee(const Signature& before, const Signature& after) {
  const auto fits = [](const Type& a, const Type& b) {
    return are_alike(a, b) && (a.kind != Kind::Memref || a.text == b.text);
  };
  if (!std::ranges::equal(before.arguments, after.arguments, fits) ||
      !std::ranges::equal(before.results, after.results, fits))
    throw Unsupported("calls an external function that has another type than before");
}

bool is_constant(const Value& memref) { return std::get<View>(memref).buffer->owner == Allocation::Owner::Constant; }

class Caller {
 public:
  Caller(const Function& function, const Function& original, Terms& terms)
      : function_(function), original_(original), run_(function.symbols, terms) {
    run_.is_first = &function.op == &original.op;
    run_.call_external = [this](const Operation& call, const Operation& callee) { call_external(call, callee); };
  }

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
    return {std::move(events_), run_.memory.doubt, run_.reduces_in_parallel};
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
    const View view = run_.memory.allocate(type, type.shape);
    overwrite(view, name, type);
    for (Cell& cell : view.buffer->cells) cell.line = 0;
    return type.kind == Kind::Scalar ? Value(run_.memory.load(view, {})) : Value(view);
  }

  Observed observe(const Visible& visible) {
    Observed observed{visible.name, visible.type.format};
    const auto* view = std::get_if<View>(&visible.value);
    if (view == nullptr) observed.cells.push_back({std::get<Datum>(visible.value)});
    observed.shape = view != nullptr ? view->sizes : Shape{};
    // A name and a shape take as much room as a few elements.
    run_.memory.hold(multiply_add(1, count_of(observed.shape), 8));
    if (view != nullptr)
      run_.memory.for_each(view->sizes,
                           [&](const Shape& index) { observed.cells.push_back(run_.memory.cell(*view, index)); });
    return observed;
  }

  /// Lists each element of a memref that is also one of an earlier memref.
  std::string sharing(const std::vector<Visible>& memrefs) {
    std::string text;
    std::map<const Cell*, std::pair<const Visible*, std::int64_t>> owners;
    const auto buffer_of = [](const Visible& each) { return std::get<View>(each.value).buffer; };
    for (const Visible& memref : memrefs) {
      const auto& view = std::get<View>(memref.value);
      if (std::ranges::count(memrefs, view.buffer, buffer_of) == 1) continue;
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

  /// Both functions call the same external one, so the first module's word on it holds.
  void call_external(const Operation& call, const Operation& declared) {
    const auto first = original_.symbols.functions.find(symbol(call, "callee"));
    const Operation& callee = first != original_.symbols.functions.end() ? *first->second : declared;
    if (first == original_.symbols.functions.end() && declared.find("llvm.readnone") != nullptr)
      throw Unsupported("calls a new external function that has no effects, and whose values are not known");
    const Signature signature = signature_of(callee);
    require_same_callee(signature, signature_of(declared));
    run_.memory.require_no_trial();
    if (run_.memory.is_in_parallel() || run_.loop_index != nullptr)
      throw Unsupported("calls an external function in no stated order");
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
    for (const Visible& global : globals_) event.values.push_back(observe(global));
    run_.memory.hold(8);
    if (!written.empty()) event.sharing += sharing(memrefs);
    for (const Visible& memref : written) overwrite(std::get<View>(memref.value), answer(memref.name), memref.type);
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
    make_globals();
    Values arguments;
    for (std::size_t at = 0; at < own.arguments.size(); ++at) {
      const Type& type = own.arguments[at];
      const bool is_result = at >= wanted.arguments.size();
      if (is_result && (type.kind != Kind::Memref || std::ranges::count(type.shape, kDynamic) > 0))
        throw Unsupported("has gained an argument of the type " + type.text);
      if (is_result) {
        arguments.emplace_back(run_.memory.allocate(type, type.shape));
        continue;
      }
      const std::string name = fmt::format("%arg{}", at);
      require_alike(wanted.arguments[at], type, name);
      const bool was_memref = wanted.arguments[at].kind == Kind::Memref;
      arguments.push_back(input(name, was_memref ? wanted.arguments[at] : type));
      if (was_memref) require_layout(arguments.back(), type, name);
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
      if (argument.type.kind == Kind::Memref || argument_says(original_.op, at, "bufferization.writable = false"))
        event.values.push_back(is_freed ? Observed{.name = argument.name, .is_freed = true} : observe(argument));
    }
    for (const Visible& global : globals_) event.values.push_back(observe(global));
    memrefs.insert(memrefs.end(), globals_.begin(), globals_.end());
    std::size_t returned = 0;
    std::size_t passed = wanted.arguments.size();
    for (std::size_t at = 0; at < wanted.results.size(); ++at) {
      const bool is_passed = wanted.results[at].kind != Kind::Scalar && passed < arguments.size();
      const Visible result{fmt::format("result#{}", at), wanted.results[at],
                           is_passed ? arguments[passed] : results.at(returned)};
      require_alike(result.type, is_passed ? own.arguments[passed++] : own.results.at(returned++), result.name);
      event.values.push_back(observe(result));
      if (result.type.kind != Kind::Memref) continue;
      if (!is_passed) require_layout(result.value, result.type, result.name);
      memrefs.push_back(result);
      event.values.back().is_borrowed = std::get<View>(result.value).buffer->owner == Allocation::Owner::Borrowed;
      // The caller may neither write nor free such a result.
      if (is_constant(result.value)) event.sharing += result.name;
    }
    event.sharing += sharing(memrefs);
    events_.push_back(std::move(event));
  }

  const Function& function_;
  const Function& original_;
  Executor run_;
  std::vector<Visible> globals_;
  std::vector<Event> events_;
};

}  // namespace

Behaviour behaviour_of(const Function& function, const Function& original, Terms& terms) {
  return Caller(function, original, terms).call();
}

}  // namespace tileproof::mlir

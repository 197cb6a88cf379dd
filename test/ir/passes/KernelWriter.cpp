#include "KernelWriter.h"

#include "Kernel.h"
#include "run/cpu/Executor.h"
#include "run/instrument/Instrument.h"
#include "support/Format.h"

#include <cmath>
#include <regex>

namespace spvrt::kernels {
namespace {

const Type kBool{"i1", 1}, kWord{"i32", 32}, kLong{"i64", 64}, kDouble{"f64", 64};

Type integerOf(unsigned width) { return {formatted("i{}", width), width}; }
std::string predicate(int number) { return formatted("predicate = {} : i64", number); }

void addIntegerOps(const Type &type, std::vector<Op> &ops) {
  for (std::string name :
       {"addi",       "subi",  "muli",  "divui", "divsi", "ceildivui", "ceildivsi",
        "floordivsi", "remui", "remsi", "andi",  "ori",   "xori",      "shli",
        "shrui",      "shrsi", "maxsi", "maxui", "minsi", "minui"})
    ops.push_back({"arith." + name, "", {type, type}, {type}});
  for (std::string name : {"absi", "ctlz", "cttz", "ctpop"})
    ops.push_back({"math." + name, "", {type}, {type}});
  for (int number = 0; number < 10; ++number)
    ops.push_back({"arith.cmpi", predicate(number), {type, type}, {kBool}});
  for (std::string name : {"addui", "mulsi", "mului"})
    for (size_t result : {0, 1})
      ops.push_back({.name = "arith." + name + "_extended",
                     .operands = {type, type},
                     .results = {type, name == "addui" ? kBool : type},
                     .result = result});
  // Upstream's function for the CPU takes no index, and no boolean.
  if (!type.isIndex() && type != kBool)
    ops.push_back({"math.ipowi", "", {type, type}, {type}});
}

void addFloatOps(const Type &type, std::vector<Op> &ops) {
  auto add = [&](std::initializer_list<const char *> names, size_t arity, Precision precision,
                 bool isRefused = false) {
    for (const char *name : names)
      ops.push_back({name, "", std::vector(arity, type), {type}, precision, 0, isRefused});
  };
  using enum Precision;
  add({"arith.negf", "math.absf", "math.ceil", "math.floor", "math.round", "math.roundeven",
       "math.trunc"},
      1, Exact);
  add({"arith.addf", "arith.subf", "arith.mulf", "arith.remf", "arith.maximumf", "arith.minimumf",
       "arith.maxnumf", "arith.minnumf", "math.copysign"},
      2, Exact);
  add({"math.clampf"}, 3, Exact);
  add({"math.fma"}, 3, Relative);
  add({"arith.divf"}, 2, Relative);
  add({"math.sqrt", "math.rsqrt"}, 1, Relative);
  bool isDouble = type == kDouble;
  add({"math.cbrt", "math.exp", "math.exp2", "math.expm1", "math.log1p", "math.cosh"}, 1, Relative,
      isDouble);
  add({"math.powf"}, 2, Relative, isDouble);
  add({"math.acos", "math.acosh", "math.asin", "math.asinh", "math.atan", "math.atanh", "math.cos",
       "math.erf", "math.erfc", "math.log", "math.log10", "math.log2", "math.sin", "math.sinh",
       "math.tan", "math.tanh"},
      1, Absolute, isDouble);
  add({"math.atan2"}, 2, Absolute, isDouble);
  for (size_t result : {0, 1})
    ops.push_back({"math.sincos", "", {type}, {type, type}, Absolute, result, isDouble});
  for (const Type &power : {integerOf(8), kWord, kLong})
    ops.push_back({"math.fpowi", "", {type, power}, {type}, Relative});
  for (const char *name : {"math.isfinite", "math.isinf", "math.isnan", "math.isnormal"})
    ops.push_back({name, "", {type}, {kBool}});
  for (int number = 0; number < 16; ++number)
    ops.push_back({"arith.cmpf", predicate(number), {type, type}, {kBool}});
}

void addCasts(const Type &from, const Type &to, std::vector<Op> &ops) {
  auto add = [&](std::initializer_list<std::string> names) {
    for (const std::string &name : names)
      ops.push_back({"arith." + name, "", {from}, {to}});
  };
  if (from.isIndex() || to.isIndex()) {
    if (!from.isFloat() && !to.isFloat())
      add({"index_cast", "index_castui"});
  } else if (from.isFloat() != to.isFloat()) {
    from.isFloat() ? add({"fptosi", "fptoui"}) : add({"sitofp", "uitofp"});
    if (from.width == to.width)
      add({"bitcast"});
  } else if (!from.isFloat()) {
    from.width < to.width ? add({"extsi", "extui"}) : add({"trunci"});
  } else if (from.width < to.width) {
    add({"extf"});
  } else {
    // Without a mode, Vulkan may round either way.
    ops.push_back({"arith.truncf", "", {from}, {to}, Precision::Relative});
    for (int mode = 0; mode < 5; ++mode)
      ops.push_back({"arith.truncf", formatted("roundingmode = {} : i32", mode), {from}, {to}});
  }
}

} // namespace

plan::Scalar Type::scalar() const {
  return {isFloat() ? plan::Scalar::Kind::Float : plan::Scalar::Kind::Unsigned,
          static_cast<uint8_t>(width)};
}

const std::vector<Type> &allTypes() {
  static const std::vector<Type> types = [] {
    std::vector<Type> all{{"index", 32}, {"f16", 16}, {"f32", 32}, kDouble};
    for (unsigned width : {1, 2, 4, 7, 8, 16, 24, 32, 33, 48, 64})
      all.push_back(integerOf(width));
    return all;
  }();
  return types;
}

std::vector<uint64_t> edgeValues(const Type &type) {
  uint64_t sign = uint64_t{1} << (type.width - 1), half = uint64_t{1} << type.width / 2;
  std::vector<uint64_t> values;
  if (!type.isFloat()) {
    for (uint64_t value :
         std::initializer_list<uint64_t>{0, 1, 2, 3, 7, type.width - 1U, half - 1, half, sign / 2,
                                         sign - 1, sign, 0x5A5A5A5A5A5A5A5A, 0x123456789ABCDEF1})
      values.insert(values.end(), {value, -value});
    return values;
  }
  plan::Scalar scalar = type.scalar();
  uint64_t infinity = scalar.fromNumber(HUGE_VAL), normal = infinity & -infinity;
  values = {0, 1, normal, infinity - 1, infinity, infinity | normal >> 1,
            scalar.fromNumber(0.5) - 1, scalar.fromNumber(1) + 1,
            // The last number with a half, and the one after it, which is odd.
            scalar.fromNumber(static_cast<double>(normal)) - 1,
            scalar.fromNumber(static_cast<double>(normal)) + 1};
  // Among them are ties, overflows and denormals of the narrower floats.
  for (double number :
       {1e-10,     0x1.8p-24, 0x1p-25,      0x1.ffcp-15,      0.1,    0.5,  1.0,
        0x1.002p0, 0x1.006p0, 0x1.000001p0, 0x1.0020000001p0, 1.5,    2.0,  2.5,
        3.0,       12.0,      100.0,        65520.0,          0x1p31, 1e30, 0x1.ffffffp127,
        0x1.8p-149})
    values.push_back(scalar.fromNumber(number));
  for (size_t index = values.size(); index-- > 0;)
    values.push_back(values[index] | sign);
  return values;
}

std::string Op::describe() const {
  return formatted("{} {} of {} to {} #{}", name, properties, operands.back().name,
                   results[result].name, result);
}

std::vector<Op> opsOn(const Type &type) {
  std::vector<Op> ops;
  type.isFloat() ? addFloatOps(type, ops) : addIntegerOps(type, ops);
  for (const Type &other : allTypes())
    if (other != type)
      addCasts(type, other, ops);
  return ops;
}

std::string Writer::spell(const Type &type) const {
  return shape.empty() ? type.name : formatted("vector<{}{}>", shape, type.name);
}

std::string Writer::define(const std::string &rest) {
  std::string name = formatted("%v{}", names++);
  body += formatted("{} = {}\n", name, rest);
  return name;
}

std::string Writer::laneOf(const Value &value, size_t lane) {
  if (shape.empty())
    return value.name;
  std::string name = formatted("%v{}", names++);
  body +=
      formatted("{}:{} = vector.to_elements {} : {}\n", name, lanes, value.name, spell(value.type));
  return formatted("{}#{}", name, lane);
}

Value Writer::emit(const Op &op, const std::vector<Value> &operands) {
  std::string name = formatted("%v{}", names++), list, types, results;
  for (const Value &operand : operands) {
    list += (list.empty() ? "" : ", ") + operand.name;
    types += (types.empty() ? "" : ", ") + spell(operand.type);
  }
  for (const Type &type : op.results)
    results += (results.empty() ? "" : ", ") + spell(type);
  body += formatted("{}:{} = \"{}\"({}) {{{}}} : ({}) -> ({})\n", name, op.results.size(), op.name,
                    list, op.properties, types, results);
  return {formatted("{}#{}", name, op.result), op.results[op.result]};
}

Value Writer::emit(const std::string &name, const std::vector<Value> &operands, const Type &result,
                   const std::string &properties) {
  return emit({.name = name, .properties = properties, .results = {result}}, operands);
}

Value Writer::select(const Value &condition, const Value &yes, const Value &no) {
  return emit("arith.select", {condition, yes, no}, yes.type);
}

Value Writer::equals(const Value &value, uint64_t bits) {
  return emit("arith.cmpi", {value, constant(value.type, bits)}, kBool, predicate(0));
}

Value Writer::constant(const Type &type, uint64_t bits) {
  std::string number = type.isIndex() ? std::to_string(static_cast<int32_t>(bits))
                                      : formatted("0x{:X}", bits & type.scalar().mask());
  return {define(formatted("arith.constant {} : {}",
                           shape.empty() ? number : "dense<" + number + ">", spell(type))),
          type};
}

Value Writer::load(size_t column, const Type &type) {
  std::string list;
  for (size_t lane = 0; lane < lanes; ++lane)
    list += (lane == 0 ? "" : ", ") +
            define(formatted("affine.load %in[symbol(%row) + {}, {}] : !in", lane, column));
  Value value{shape.empty() ? list
                            : define(formatted("vector.from_elements {} : {}", list, spell(kLong))),
              kLong};
  if (type.width != 64)
    value = emit("arith.trunci", {value}, integerOf(type.width));
  return value.type == type
             ? value
             : emit(type.isIndex() ? "arith.index_cast" : "arith.bitcast", {value}, type);
}

void Writer::store(const Value &value, size_t lane) {
  Value bits = value;
  if (Type whole = integerOf(value.type.width); whole != value.type)
    bits = emit(value.type.isIndex() ? "arith.index_cast" : "arith.bitcast", {bits}, whole);
  if (bits.type != kLong)
    bits = emit("arith.extui", {bits}, kLong);
  std::string element = laneOf(bits, lane);
  body += formatted("affine.store {}, %out[symbol(%row), {}] : !out\n", element, outputs.size());
  outputs.push_back(value.type);
}

Value Writer::apply(const Op &op, std::vector<Value> operands) {
  Value &x = operands.front(), &y = operands.back();
  std::string_view name = op.name;
  uint64_t sign = uint64_t{1} << (x.type.width - 1);
  if (name.starts_with("arith.sh")) {
    y = emit("arith.remui", {y, constant(y.type, y.type.width)}, y.type);
  } else if (!x.type.isFloat() &&
             (name.find("div") != name.npos || name.starts_with("arith.rem"))) {
    y = select(equals(y, 0), constant(y.type, 1), y);
    if (name.ends_with("divsi"))
      x = select(emit("arith.andi", {equals(x, sign), equals(y, -1)}, kBool), constant(x.type, 0),
                 x);
  } else if (name == "math.ipowi") {
    y = select(equals(x, 0), emit("arith.andi", {y, constant(y.type, sign - 1)}, y.type), y);
  } else if (name.starts_with("arith.fpto")) {
    bool isSigned = name == "arith.fptosi";
    double limit = std::ldexp(1, static_cast<int>(op.results[0].width) - isSigned);
    auto compare = [&](int number, double bound) {
      return emit("arith.cmpf", {x, constant(x.type, x.type.scalar().fromNumber(bound))}, kBool,
                  predicate(number));
    };
    // Greater than the one, and less than the other.
    Value fits =
        emit("arith.andi", {compare(2, isSigned ? -limit - 1 : -1), compare(4, limit)}, kBool);
    x = select(fits, x, constant(x.type, 0));
  }
  return emit(op, operands);
}

Value Writer::choose(const Value &condition, const Type &type, const std::function<Value()> &arm) {
  std::string name = define(formatted("scf.if {} -> {} {{", laneOf(condition, 0), spell(type)));
  for (const char *end : {"} else {", "}"}) {
    Value result = arm();
    body += formatted("scf.yield {} : {}\n{}\n", result.name, spell(type), end);
  }
  return {name, type};
}

Value Writer::loop(const Value &trips, const Value &initial,
                   const std::function<Value(Value)> &step) {
  std::string end = laneOf(emit("arith.andi", {trips, constant(trips.type, 3)}, trips.type), 0);
  std::string start = laneOf(constant(trips.type, 0), 0), one = laneOf(constant(trips.type, 1), 0);
  Value carried{formatted("%v{}", names++), initial.type};
  std::string name =
      define(formatted("scf.for {0}i = {1} to {2} step {3} iter_args({0} = {4}) -> {5} : {6} {{",
                       "%c" + carried.name.substr(1), start, end, one, initial.name,
                       spell(initial.type), trips.type.name));
  Value next = step({"%c" + carried.name.substr(1), initial.type});
  body += formatted("scf.yield {} : {}\n}}\n", next.name, spell(initial.type));
  return {name, initial.type};
}

std::string Writer::text() const {
  std::string target =
      capabilities.empty()
          ? ""
          : formatted("attributes {{spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [{}], "
                      "[SPV_KHR_storage_buffer_storage_class]>, "
                      "#spirv.resource_limits<>>}} ",
                      capabilities);
  return formatted("!in = memref<?x{}xi64>\n!out = memref<?x{}xi64>\n"
                   "gpu.module @m {}{{ gpu.func @k(%out: !out, %in: !in) kernel {{\n"
                   "%row = gpu.global_id x\n{}gpu.return }} }}\n",
                   inputs, outputs.size(), target, body);
}

std::string Writer::functions() const {
  std::string calls =
      std::regex_replace(body, std::regex(R"((%v\d+) = affine.load .*, (\d+)\] : !in)"),
                         "$1_at = arith.constant $2 : i64\n"
                         "$1_address = func.call @at(%input, $1_at) : (i64, i64) -> i64\n"
                         "$1 = func.call @spvLoad($1_address, %size) : (i64, i32) -> i64");
  calls = std::regex_replace(calls, std::regex(R"(affine.store (\S+), .*, (\d+)\] : !out)"),
                             "%at$2 = arith.constant $2 : i64\n"
                             "%address$2 = func.call @at(%output, %at$2) : (i64, i64) -> i64\n"
                             "func.call @spvStore(%address$2, %size, $1) : (i64, i32, i64) -> ()");
  return formatted(R"(
    func.func private @spvBuffer(i32, i32) -> i64
    func.func private @spvBuiltIn(i32, i32) -> i32
    func.func private @spvDescribe(i32, i32, i32, i64, i64)
    func.func private @spvLoad(i64, i32) -> i64
    func.func private @spvStore(i64, i32, i64)
    func.func @at(%start: i64, %words: i64) -> i64 {{
      %size = arith.constant 8 : i64
      %bytes = arith.muli %words, %size : i64
      %address = arith.addi %start, %bytes : i64
      return %address : i64
    }}
    func.func @row(%binding: i32, %columns: i64) -> i64 {{
      %zero = arith.constant 0 : i32
      %global = arith.constant 3 : i32
      %buffer = call @spvBuffer(%zero, %binding) : (i32, i32) -> i64
      %id = call @spvBuiltIn(%global, %zero) : (i32, i32) -> i32
      %row = arith.extui %id : i32 to i64
      %words = arith.muli %row, %columns : i64
      %address = call @at(%buffer, %words) : (i64, i64) -> i64
      return %address : i64
    }}
    func.func @spvSetUp() {{
      %width = arith.constant 64 : i32
      %one = arith.constant 1 : i32
      %none = arith.constant 0 : i64
      call @spvDescribe(%width, %one, %one, %none, %none) : (i32, i32, i32, i64, i64) -> ()
      return
    }}
    func.func @spvMain() {{
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %size = arith.constant 8 : i32
      %inputs = arith.constant {} : i64
      %outputs = arith.constant {} : i64
      %input = call @row(%one, %inputs) : (i32, i64) -> i64
      %output = call @row(%zero, %outputs) : (i32, i64) -> i64
      {}return
    }})",
                   inputs, outputs.size(), calls);
}

std::vector<uint64_t> execute(Way way, const Writer &writer, const std::vector<uint64_t> &input,
                              size_t invocations) {
  static const Result<TemporaryFolder> folder = TemporaryFolder::create();
  std::string text = way == Way::Cpp ? writer.functions() : writer.text();
  plan::Plan plan = planOf<uint64_t>(
      {std::vector<uint64_t>(invocations * writer.outputs.size()), input}, invocations / 64);
  if (way != Way::Device)
    return firstBuffer<uint64_t>(
        cpu::Executor(text, way == Way::Cpp ? cpu::Path::Cpp : cpu::Path::Llvm, 120, folder->path())
            .execute(plan, {{.entryPoint = "k"}}));
  std::optional<Words> words = lowerKernel(text);
  if (!words)
    return {};
  Words pinned =
      instrument::rewrite(harness::AnalyzedShader(*words, 0, {}), {.isPinned = true}, {}).words;
  return firstBuffer<uint64_t>(device().execute(plan, {{pinned, "k"}}));
}

} // namespace spvrt::kernels

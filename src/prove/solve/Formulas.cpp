#include "prove/solve/Formulas.h"

#include "support/Format.h"

#include <cmath>

namespace spvrt::prove {
namespace {

using enum Arithmetic;

constexpr size_t kMaxDepth = 2000;

unsigned bitsIn(const z3::expr &number) { return number.get_sort().bv_size(); }

z3::expr resized(const z3::expr &number, unsigned width, bool isSigned = false) {
  if (width <= bitsIn(number))
    return number.extract(width - 1, 0);
  return isSigned ? z3::sext(number, width - bitsIn(number))
                  : z3::zext(number, width - bitsIn(number));
}

uint64_t stepsOf(const z3::solver &solver) {
  z3::stats statistics = solver.statistics();
  for (unsigned index = 0; index < statistics.size(); ++index)
    if (statistics.key(index) == "rlimit count")
      return statistics.is_uint(index) ? statistics.uint_value(index)
                                       : static_cast<uint64_t>(statistics.double_value(index));
  return 0;
}

} // namespace

z3::solver makeSolver(z3::context &context) {
  z3::tactic steps(context, "simplify");
  for (const char *name : {"propagate-values", "solve-eqs", "simplify", "fpa2bv", "simplify",
                           "ackermannize_bv", "simplify"})
    steps = steps & z3::tactic(context, name);
  return (steps & z3::cond(z3::probe(context, "is-qfbv"), z3::tactic(context, "qfbv"),
                           z3::tactic(context, "smt")))
      .mk_solver();
}

z3::check_result check(z3::solver &solver, uint64_t &steps, uint64_t most, double seconds) {
  if (steps == 0 || seconds <= 0)
    return z3::unknown;
  uint64_t before = stepsOf(solver);
  solver.set("rlimit", static_cast<unsigned>(std::min(steps, most)));
  solver.set("timeout", static_cast<unsigned>(std::min(seconds, 3600.0) * 1000) + 1);
  solver.set("ctrl_c", false);
  z3::check_result result = solver.check();

  // A query costs time to set up too.
  steps -= std::min(steps, stepsOf(solver) - before + 5000);
  return result;
}

z3::expr Formulas::operator[](Term term) {
  if (auto found = translated.find(term); found != translated.end())
    return found->second;
  if (translated.size() >= mostTerms || depth >= kMaxDepth) {
    depth = 0;
    throw TooHard();
  }
  ++depth;
  z3::expr formula = translate(term);
  --depth;
  return translated.emplace(term, formula).first->second;
}

z3::expr Formulas::unknown(const std::string &name, Width width,
                           const std::vector<z3::expr> &arguments) {
  z3::sort_vector sorts(context);
  z3::expr_vector given(context);
  for (const z3::expr &argument : arguments) {
    sorts.push_back(argument.get_sort());
    given.push_back(argument);
  }
  return context.function(name.c_str(), sorts, sortOf(width))(given);
}

std::vector<z3::expr> Formulas::placeOf(Term address) {
  Node node = graph[address];
  z3::expr offset = (*this)[node.operands[1]];
  return {(*this)[node.operands[0]], offset + context.bv_val(node.data, bitsIn(offset))};
}

z3::expr Formulas::load(const Node &node) {
  return unknown(
      formatted("load {} {} {}", node.operands[0], graph[node.operands[1]].tag, node.data),
      node.width, placeOf(node.operands[1]));
}

z3::expr Formulas::translate(Term term) {
  Node node = graph[term];
  auto number = [&](uint64_t bits) { return context.bv_val(bits, node.width); };
  if (node.kind == Kind::Constant)
    return node.width == 1 ? context.bool_val(node.data != 0) : number(node.data);
  if (node.kind == Kind::Load)
    return load(node);
  if (node.kind >= Kind::AddressBits && node.kind <= Kind::Accessible &&
      graph.kindOf(node.operands[0]) == Kind::Address)
    return unknown(
        formatted("address {} {} {}", uint32_t(node.kind), graph[node.operands[0]].tag, node.data),
        node.width, placeOf(node.operands[0]));
  // A call may read other invocations, so equal operands in this one say nothing of its result.
  if (node.kind < Kind::Arithmetic || node.kind > Kind::Merge)
    return unknown(formatted("term {}", term), node.width, {});

  std::vector<z3::expr> operands;
  for (Term operand : node.operands)
    operands.push_back((*this)[operand]);
  z3::expr result = operands[0];
  switch (node.kind) {
  case Kind::Sum:
    result = number(node.data);
    for (size_t index = 0; index < operands.size(); index += 2)
      result = result + operands[index] * operands[index + 1];
    return result;
  case Kind::Product:
    for (size_t index = 1; index < operands.size(); ++index)
      result = result * operands[index];
    return result;
  case Kind::Pick:
    result = unknown(formatted("term {}", term), node.width, {});
    for (size_t index = 1; index < operands.size(); ++index)
      result = z3::ite(operands[0] == static_cast<int>(index - 1), operands[index], result);
    return result;
  case Kind::Condition:
    return z3::ite(operands[0], operands[1], operands[2]);
  case Kind::Merge:
    for (size_t index = 2; index < operands.size(); index += 2)
      result = z3::ite(operands[index + 1], operands[index], result);
    return result;
  default:
    break;
  }

  result =
      unknown(formatted("operation {} {} {}", uint32_t(node.kind), uint32_t(node.op), node.data),
              node.width, operands);
  std::optional<z3::expr> exact;
  if (node.kind == Kind::Arithmetic && node.data == 0)
    exact = scalar::isOfFloats(node.op) ? compareFloats(node, operands) : integer(node, operands);
  if (!exact && usesIeee && node.data == 0)
    exact = ieee(node, operands);
  if (!exact || node.kind != Kind::Arithmetic)
    return exact.value_or(result);
  std::optional<Term> isUndefined =
      scalar::buildIsUndefined(graph, node.op, node.width, node.operands);
  return isUndefined && *isUndefined != kFalse ? z3::ite((*this)[*isUndefined], result, *exact)
                                               : *exact;
}

std::optional<z3::expr> Formulas::integer(const Node &node, const std::vector<z3::expr> &operands) {
  const z3::expr &a = operands.front(), &b = operands[operands.size() > 1], &last = operands.back();
  if (node.op == Select)
    return z3::ite(a, b, last);
  unsigned width = bitsIn(a);
  auto number = [&](uint64_t bits) { return context.bv_val(bits, width); };
  auto ones = [&] { return z3::shl(number(1), resized(last, width)) - 1; };
  auto high = [&](bool isSigned) {
    return (resized(a, 2 * width, isSigned) * resized(b, 2 * width, isSigned))
        .extract(2 * width - 1, width);
  };
  auto clamp = [&](auto isLess) {
    z3::expr raised = z3::ite(isLess(a, b), b, a);
    return z3::ite(isLess(last, raised), last, raised);
  };
  // clang-format off
  switch (node.op) {
  case Add: return a + b;
  case Sub: return a - b;
  case Mul: return a * b;
  case UMulHigh: case SMulHigh: return high(node.op == SMulHigh);
  case UDiv: return z3::udiv(a, b);
  case URem: return z3::urem(a, b);
  case SDiv: return a / b;
  case SRem: return z3::srem(a, b);
  case SMod: return z3::smod(a, b);
  case And: return a & b;
  case Or: return a | b;
  case Xor: return a ^ b;
  case Shl: return z3::shl(a, resized(b, width));
  case LShr: return z3::lshr(a, resized(b, width));
  case AShr: return z3::ashr(a, resized(b, width));
  case BitFieldUExtract: return z3::lshr(a, resized(b, width)) & ones();
  case UClamp: return clamp([](const z3::expr &x, const z3::expr &y) { return z3::ult(x, y); });
  case SClamp: return clamp([](const z3::expr &x, const z3::expr &y) { return x < y; });
  case Equal: return a == b;
  case ULess: return z3::ult(a, b);
  case SLess: return a < b;
  case UResize: case SResize: return resized(a, node.width, node.op == SResize);
  default: break;
  }
  // clang-format on
  if (node.op == BitFieldInsert) {
    z3::expr offset = resized(operands[2], width);
    return (a & ~z3::shl(ones(), offset)) | z3::shl(b & ones(), offset);
  }
  if (node.op == BitFieldSExtract) {
    z3::expr rest = number(width) - resized(last, width);
    return z3::ite(last == 0, number(0),
                   z3::ashr(z3::shl(z3::lshr(a, resized(b, width)), rest), rest));
  }
  z3::expr result = context.bv_val(node.op == FindLsb || node.op == FindMsb ? -1 : 0, node.width);
  for (unsigned step = 0; step < width; ++step) {
    unsigned bit = node.op == FindLsb ? width - 1 - step : step;
    if (node.op == BitCount)
      result = result + resized(a.extract(bit, bit), node.width);
    else if (node.op == BitReverse)
      result = z3::shl(result, 1) | resized(a.extract(bit, bit), node.width);
    else
      result = z3::ite(a.extract(bit, bit) == 1, context.bv_val(bit, node.width), result);
  }
  return result;
}

/// Signs and comparisons are cheap on the bits. A denormal may count as 0 in a comparison.
std::optional<z3::expr> Formulas::compareFloats(const Node &node,
                                                const std::vector<z3::expr> &operands) {
  const z3::expr &a = operands.front(), &b = operands.back();
  if (node.op > FAbs)
    return std::nullopt;
  Width width = bitsIn(a);
  z3::expr sign = context.bv_val(scalar::signBitOf(width), width);
  z3::expr infinity = context.bv_val(scalar::fromDouble(HUGE_VAL, width), width);
  if (node.op >= IsInf)
    return node.op == FNeg ? a ^ sign : node.op == FAbs ? a & ~sign : (a & ~sign) == infinity;
  auto rank = [&](const z3::expr &x) {
    z3::expr own = z3::ite(x < 0, -(x & ~sign), x);
    return z3::ite((x & infinity) == 0 && unknown("flushes", 1, {}), context.bv_val(0, width), own);
  };
  z3::expr areNumbers = z3::ule(a & ~sign, infinity) && z3::ule(b & ~sign, infinity);
  return areNumbers && (node.op == FEqual  ? rank(a) == rank(b)
                        : node.op == FLess ? rank(a) < rank(b)
                                           : rank(a) <= rank(b));
}

std::optional<z3::expr> Formulas::ieee(const Node &node, const std::vector<z3::expr> &operands) {
  auto wrap = [&](Z3_ast made) { return z3::to_expr(context, made); };
  auto sortOfFloat = [&](unsigned width) {
    return width == 16   ? context.fpa_sort(5, 11)
           : width == 32 ? context.fpa_sort(8, 24)
                         : context.fpa_sort(11, 53);
  };
  auto real = [&](size_t index) {
    z3::expr number =
        wrap(Z3_mk_fpa_to_fp_bv(context, operands[index], sortOfFloat(bitsIn(operands[index]))));
    noteFloat(number);
    return number;
  };
  auto bitsOf = [&](const z3::expr &number) {
    noteFloat(number);
    return wrap(Z3_mk_fpa_to_ieee_bv(context, number));
  };
  z3::expr nearest = wrap(Z3_mk_fpa_rne(context)), towardZero = wrap(Z3_mk_fpa_rtz(context));
  auto whole = [&](const z3::expr &mode) {
    return bitsOf(wrap(Z3_mk_fpa_round_to_integral(context, mode, real(0))));
  };
  if (node.kind == Kind::Dot) {
    z3::expr sum = real(0) * real(1);
    for (size_t index = 2; index < operands.size(); index += 2)
      sum = sum + real(index) * real(index + 1);
    return bitsOf(sum);
  }
  // clang-format off
  switch (node.op) {
  case FAdd: return bitsOf(real(0) + real(1));
  case FSub: return bitsOf(real(0) - real(1));
  case FMul: return bitsOf(real(0) * real(1));
  case FDiv: return bitsOf(real(0) / real(1));
  case FMin: case NMin: return z3::ite(real(1) < real(0), operands[1], operands[0]);
  case FMax: case NMax: return z3::ite(real(0) < real(1), operands[1], operands[0]);
  case FClamp: case NClamp:
    return z3::ite(real(0) < real(1), operands[1], z3::ite(real(2) < real(0), operands[2], operands[0]));
  case Floor: return whole(wrap(Z3_mk_fpa_rtn(context)));
  case Ceil: return whole(wrap(Z3_mk_fpa_rtp(context)));
  case Trunc: return whole(towardZero);
  case RoundEven: return whole(nearest);
  case FConvert: return bitsOf(wrap(Z3_mk_fpa_to_fp_float(context, nearest, real(0), sortOfFloat(node.width))));
  case SToF: return bitsOf(wrap(Z3_mk_fpa_to_fp_signed(context, nearest, operands[0], sortOfFloat(node.width))));
  case UToF: return bitsOf(wrap(Z3_mk_fpa_to_fp_unsigned(context, nearest, operands[0], sortOfFloat(node.width))));
  case FToS: return wrap(Z3_mk_fpa_to_sbv(context, towardZero, real(0), node.width));
  case FToU: return wrap(Z3_mk_fpa_to_ubv(context, towardZero, real(0), node.width));
  default: return std::nullopt;
  }
  // clang-format on
}

} // namespace spvrt::prove

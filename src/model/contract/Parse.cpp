// Reads assumptions, with the operators and precedences of GLSL.

#include "model/contract/Contract.h"
#include "support/Format.h"

#include <algorithm>
#include <cctype>

namespace spvrt::model {
namespace {

/// So that neither parsing nor evaluating can exhaust the stack.
constexpr size_t kMostNodes = 500;

bool isDigit(char letter) { return std::isdigit(static_cast<unsigned char>(letter)); }
bool startsName(char letter) {
  return std::isalpha(static_cast<unsigned char>(letter)) || letter == '_';
}

} // namespace

/// Throws an Error.
class Contract::Parser {
public:
  Parser(Contract &contract, std::string_view text) : contract(contract), text(text) {}

  void read() {
    uint32_t root = readChoice();
    if (skipSpaces(); at != text.size())
      fail(text[at] == '=' ? "'==' is expected" : "an operator is expected");
    addClauses(root);
  }

private:
  struct Infix {
    std::string_view spelling;
    Operator op;
    int precedence;
  };

  [[noreturn]] void fail(std::string_view what) const {
    throw Error{
        ErrorKind::Usage,
        formatted("in the assumption '{}', {} {}", text, what,
                  at == text.size() ? "at the end" : formatted("at '{}'", text.substr(at)))};
  }

  void skipSpaces() {
    while (at < text.size() && std::isspace(static_cast<unsigned char>(text[at])))
      ++at;
  }

  bool take(std::string_view token) {
    skipSpaces();
    bool isNext = text.substr(at).starts_with(token);
    at += isNext ? token.size() : 0;
    return isNext;
  }

  void expect(std::string_view token) {
    if (!take(token))
      fail(formatted("'{}' is expected", token));
  }

  uint32_t add(size_t begin, Node node) {
    node.begin = begin;
    node.end = text.find_last_not_of(" \t\r\n", at - 1) + 1;
    contract.nodes.push_back(std::move(node));
    return contract.nodes.size() - 1;
  }

  void addClauses(uint32_t root) {
    const Node &node = contract.nodes[root];
    if (node.op == Operator::And) {
      for (uint32_t operand : node.operands)
        addClauses(operand);
      return;
    }
    Clause &clause = contract.clauses.emplace_back(
        Clause{std::string(text.substr(node.begin, node.end - node.begin)), root});
    contract.addNames(root, clause.names);
  }

  uint32_t readChoice() {
    skipSpaces();
    size_t begin = at;
    uint32_t condition = readInfix(0);
    if (!take("?"))
      return condition;
    uint32_t then = readChoice();
    expect(":");
    uint32_t otherwise = readChoice();
    return add(begin, {Operator::Choose, {condition, then, otherwise}});
  }

  uint32_t readInfix(int least) {
    using enum Operator;
    // A spelling comes before those that it starts with.
    constexpr Infix kInfixes[] = {
        {"||", Or, 1},         {"&&", And, 2},       {"|", BitOr, 3},         {"^", BitXor, 4},
        {"&", BitAnd, 5},      {"==", Equal, 6},     {"!=", Unequal, 6},      {"<<", ShiftLeft, 8},
        {">>", ShiftRight, 8}, {"<=", LessEqual, 7}, {">=", GreaterEqual, 7}, {"<", Less, 7},
        {">", Greater, 7},     {"+", Add, 9},        {"-", Subtract, 9},      {"*", Multiply, 10},
        {"/", Divide, 10},     {"%", Remainder, 10}};
    auto compares = [](Operator op) { return op >= Equal && op <= GreaterEqual; };
    skipSpaces();
    size_t begin = at;
    uint32_t left = readPrefix();
    for (bool endsInComparison = false;;) {
      skipSpaces();
      const Infix *next = std::ranges::find_if(
          kInfixes, [&](const Infix &each) { return text.substr(at).starts_with(each.spelling); });
      if (next == std::end(kInfixes) || next->precedence < least)
        return left;
      if (std::exchange(endsInComparison, compares(next->op)) && endsInComparison)
        fail("comparisons cannot be chained, and '&&' is expected");
      at += next->spelling.size();
      uint32_t right = readInfix(next->precedence + 1);
      left = add(begin, {next->op, {left, right}});
    }
  }

  uint32_t readPrefix() {
    skipSpaces();
    size_t begin = at;
    if (++operands > kMostNodes)
      fail("it gets too long");
    for (auto [spelling, op] : {std::pair("!", Operator::Not), std::pair("-", Operator::Negate),
                                std::pair("~", Operator::Complement)})
      if (take(spelling)) {
        uint32_t operand = readPrefix();
        return add(begin, {op, {operand}});
      }
    if (take("(")) {
      uint32_t inner = readChoice();
      expect(")");
      return inner;
    }
    std::string_view word = readWord();
    if (word.empty())
      fail("a name or a number is expected");
    if (word == "true" || word == "false")
      return add(begin, {.data = word == "true", .type = kBoolean});
    // A member may be named after its set and binding, as in `0.1.count`.
    if (!startsName(word[0]) && std::ranges::count(word, '.') < 2)
      return readNumber(begin, word);
    if (take("("))
      return readCall(begin, word);
    if (word == "dispatch.x" || word == "dispatch.y" || word == "dispatch.z")
      return addName(begin, {Name::Form::Dispatch, {word.back()}});
    return addName(begin, {Name::Form::Plain, std::string(word)});
  }

  /// A name such as `p.items[3].x`, or a number.
  std::string_view readWord() {
    size_t begin = at;
    for (; at < text.size(); ++at) {
      char letter = text[at];
      bool signsExponent = (letter == '-' || letter == '+') && at > begin &&
                           !startsName(text[begin]) && (text[at - 1] | ' ') == 'e' &&
                           !text.substr(begin).starts_with("0x");
      if (!startsName(letter) && !isDigit(letter) && !signsExponent &&
          std::string_view(".[]").find(letter) == std::string_view::npos)
        break;
    }
    return text.substr(begin, at - begin);
  }

  uint32_t readNumber(size_t begin, std::string_view word) {
    using enum Scalar::Kind;
    bool isReal = !word.starts_with("0x") && word.find_first_of(".eE") != std::string_view::npos;
    bool hasSuffix = (word.back() | ' ') == (isReal ? 'f' : 'u');
    std::string digits(word.substr(0, word.size() - hasSuffix));
    for (Scalar type :
         {kFloat32, Scalar{Signed, 32}, kUint32, Scalar{Signed, 64}, Scalar{Unsigned, 64}}) {
      if (type.isFloat() != isReal || (hasSuffix && type.kind == Signed))
        continue;
      if (std::optional<uint64_t> bits = type.parse(digits);
          bits && (type.kind != Signed || type.toSigned(*bits) >= 0))
        return add(begin, {.data = *bits, .type = type});
    }
    at = begin;
    fail("a number is expected");
  }

  uint32_t readCall(size_t begin, std::string_view function) {
    constexpr std::string_view kMethod = ".length";
    if (function.ends_with(kMethod)) {
      expect(")");
      function.remove_suffix(kMethod.size());
      return addName(begin, {Name::Form::Length, std::string(function)});
    }
    if (function == "length" || function == "spec") {
      skipSpaces();
      std::string inner(readWord());
      if (inner.empty())
        fail(function == "spec" ? "a SpecId is expected" : "a buffer is expected");
      expect(")");
      return addName(begin, {function == "spec" ? Name::Form::SpecId : Name::Form::Length, inner});
    }
    constexpr std::tuple<std::string_view, Operator, int> kFunctions[] = {
        {"min", Operator::Min, 2},
        {"max", Operator::Max, 2},
        {"findMSB", Operator::FindMsb, 1},
        {"bitCount", Operator::BitCount, 1}};
    for (auto [name, op, count] : kFunctions) {
      if (name != function)
        continue;
      Node node{op};
      for (int operand = 0; operand < count; ++operand) {
        node.operands.push_back(readChoice());
        expect(operand + 1 < count ? "," : ")");
      }
      return add(begin, std::move(node));
    }
    at = begin;
    fail("one of min, max, findMSB, bitCount, length and spec is expected");
  }

  uint32_t addName(size_t begin, Name name) {
    auto known = std::ranges::find(contract.names, name);
    uint64_t index = known - contract.names.begin();
    if (known == contract.names.end())
      contract.names.push_back(std::move(name));
    return add(begin, {.op = Operator::Name, .data = index});
  }

  Contract &contract;
  std::string_view text;
  size_t at = 0, operands = 0;
};

std::string Contract::Name::spelling() const {
  switch (form) {
  case Form::Plain:
    break;
  case Form::SpecId:
    return "spec(" + text + ")";
  case Form::Length:
    return "length(" + text + ")";
  case Form::Dispatch:
    return "dispatch." + text;
  }
  return text;
}

void Contract::addNames(uint32_t node, std::set<uint32_t> &found) const {
  if (nodes[node].op == Operator::Name)
    found.insert(nodes[node].data);
  for (uint32_t operand : nodes[node].operands)
    addNames(operand, found);
}

Result<Contract> Contract::parse(std::span<const std::string> assumptions) try {
  Contract contract;
  for (const std::string &text : assumptions)
    Parser(contract, text).read();
  return contract;
} catch (const Error &error) {
  return error;
}

} // namespace spvrt::model

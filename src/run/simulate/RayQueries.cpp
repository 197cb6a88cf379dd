// The instructions on ray queries. A query's variable holds one more than its index.

#include "run/simulate/Machine.h"

namespace spvrt::simulate {
namespace {

using enum spv::Op;

constexpr size_t kMostRayQueries = 1 << 18;
/// RayQueryGetIntersectionClusterIdNV, which the oldest supported headers lack.
constexpr spv::Op kClusterId{5345};

/// What an instruction tells of a hit. Empty where that is undefined.
std::vector<double> describe(spv::Op opcode, const RayQuery::Hit &hit, bool isCommitted) {
  auto numbers = [](const auto &all) { return std::vector<double>(all.begin(), all.end()); };
  auto one = [](double number, bool isDefined = true) {
    return std::vector<double>(isDefined ? 1 : 0, number);
  };
  auto columns = [](const auto &rows) {
    std::vector<double> all(rows.size());
    for (size_t index = 0; index < all.size(); ++index)
      all[index] = rows[index % 3 * 4 + index / 3];
    return all;
  };
  if (opcode == kClusterId) // No scene has clusters.
    return one(-1);
  // clang-format off
  switch (opcode) {
  case OpRayQueryGetIntersectionTKHR: return one(hit.distance, isCommitted || !hit.isBox);
  case OpRayQueryGetIntersectionInstanceCustomIndexKHR: return one(hit.instance->customIndex);
  case OpRayQueryGetIntersectionInstanceIdKHR: return one(hit.instanceIndex);
  case OpRayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR: return one(hit.instance->tableOffset);
  case OpRayQueryGetIntersectionGeometryIndexKHR: return one(hit.geometry);
  case OpRayQueryGetIntersectionPrimitiveIndexKHR: return one(hit.primitive);
  case OpRayQueryGetIntersectionBarycentricsKHR: return hit.isBox ? one(0, false) : numbers(hit.barycentrics);
  case OpRayQueryGetIntersectionFrontFaceKHR: return one(hit.isFront, !hit.isBox);
  case OpRayQueryGetIntersectionCandidateAABBOpaqueKHR: return one(hit.isOpaque, hit.isBox);
  case OpRayQueryGetIntersectionObjectRayDirectionKHR: return numbers(hit.direction);
  case OpRayQueryGetIntersectionObjectRayOriginKHR: return numbers(hit.origin);
  case OpRayQueryGetIntersectionObjectToWorldKHR: return columns(hit.instance->transform);
  default: return columns(hit.toObject);
  }
  // clang-format on
}

/// Carries out an instruction other than the start, and gives its result.
std::vector<double> step(RayQuery &query, spv::Op opcode, double given) {
  bool isCommitted = given != 0;
  const std::optional<RayQuery::Hit> &hit = isCommitted ? query.committed : query.candidate;
  const RayQuery::Ray &ray = query.ray;
  switch (opcode) {
  case OpRayQueryTerminateKHR:
    query.terminate();
    return {};
  case OpRayQueryGenerateIntersectionKHR:
  case OpRayQueryConfirmIntersectionKHR:
    if (bool generates = opcode == OpRayQueryGenerateIntersectionKHR;
        query.candidate && query.candidate->isBox == generates)
      query.commit(generates ? given : query.candidate->distance);
    return {};
  case OpRayQueryProceedKHR:
    return {query.proceed() ? 1.0 : 0.0};
  case OpRayQueryGetRayTMinKHR:
    return {ray.least};
  case OpRayQueryGetRayFlagsKHR:
    return {static_cast<double>(ray.flags)};
  case OpRayQueryGetWorldRayDirectionKHR:
    return {ray.direction.begin(), ray.direction.end()};
  case OpRayQueryGetWorldRayOriginKHR:
    return {ray.origin.begin(), ray.origin.end()};
  case OpRayQueryGetIntersectionTypeKHR:
    return hit ? std::vector{0.0 + hit->isBox + isCommitted} : std::vector<double>(isCommitted);
  default:
    return hit ? describe(opcode, *hit, isCommitted) : std::vector<double>();
  }
}

} // namespace

bool Machine::knowsRayQuery(spv::Op opcode) {
  return (opcode >= OpRayQueryInitializeKHR && opcode <= OpRayQueryProceedKHR) ||
         opcode == OpRayQueryGetIntersectionTypeKHR || opcode == kClusterId ||
         (opcode >= OpRayQueryGetRayTMinKHR && opcode <= OpRayQueryGetIntersectionWorldToObjectKHR);
}

uint32_t Machine::startRay(Value value, uint32_t lane) {
  const Operation &call = program.operations[value];
  auto bits = [&](size_t index) { return uint32_t(bitsAt(argumentOf(value, index)[0], lane)); };
  auto real = [&](size_t index, size_t axis = 0) {
    return realAt(argumentOf(value, index)[axis], lane);
  };
  auto vector = [&](size_t index) {
    return RayQuery::Vector{real(index), real(index, 1), real(index, 2)};
  };
  if (bits(1) - 1 >= dispatch->plan.scenes.size())
    stop(Kind::OutOfBounds, "an acceleration structure is used that is undefined",
         call.instruction);
  RayQuery query(dispatch->plan.scenes[bits(1) - 1], {.flags = bits(2),
                                                      .mask = bits(3),
                                                      .origin = vector(4),
                                                      .direction = vector(6),
                                                      .least = real(5),
                                                      .most = real(7)});
  result->work += 500 + 40 * query.tests;
  // A query cannot be copied, so one that starts again can keep its place.
  if (poisonOf(argumentOf(value, 0), lane) == 0 && bits(0) - 1 < rayQueries.size()) {
    rayQueries[bits(0) - 1] = std::move(query);
    return bits(0);
  }
  if (rayQueries.size() >= kMostRayQueries)
    throw model::Unsupported("it has too many ray queries to simulate");
  rayQueries.push_back(std::move(query));
  return rayQueries.size();
}

void Machine::queryRay(Value value, const binary::Instruction &instruction) {
  const Operation &call = program.operations[value];
  spv::Op opcode = instruction.opcode();
  Values second = argumentOf(value, 1);
  Value handle = argumentOf(value, 0)[0];
  // An instruction that changes the query gives its new value after the result.
  uint32_t parts = countParts(value);
  bool changes = parts != 0 && widthOf(value + parts) == scalar::kOpaque;
  model::Id type = instruction.type ? kernel.module.component(instruction.type) : 0;
  for (Value each : program.operandsOf(call).subspan(opcode == OpRayQueryInitializeKHR))
    observe(registers[each], "a ray query", call.instruction);
  for (uint32_t lane : active) {
    uint64_t index =
        (opcode == OpRayQueryInitializeKHR ? startRay(value, lane) : bitsAt(handle, lane)) - 1;
    if (index >= rayQueries.size())
      stop(Kind::UndefinedResult, "a ray query is used before it has started", call.instruction);
    std::vector<double> numbers;
    if (opcode != OpRayQueryInitializeKHR)
      numbers = step(rayQueries[index], opcode,
                     second.empty() ? 0
                     : opcode == OpRayQueryGenerateIntersectionKHR
                         ? realAt(second[0], lane)
                         : static_cast<double>(bitsAt(second[0], lane)));
    for (uint32_t part = 0; part < parts - changes; ++part)
      if (part < numbers.size())
        put(partOf(value, part), lane, kernel.module.scalar(type).fromNumber(numbers[part]));
      else
        put(partOf(value, part), lane, 0, call.instruction);
    if (changes)
      put(partOf(value, parts - 1), lane, index + 1);
  }
}

} // namespace spvrt::simulate

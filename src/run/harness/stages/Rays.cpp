#include "run/harness/Scenes.h"
#include "run/harness/Varyings.h"
#include "run/harness/stages/RayPartners.h"
#include "run/harness/stages/RayRecorder.h"
#include "run/harness/stages/Stage.h"
#include "support/Format.h"

#include <algorithm>
#include <cstring>

namespace spvrt::harness {
namespace {

using Storage = spv::StorageClass;
using Table = plan::RayTracing::Table;
using plan::kFloat32, plan::kUint32;

/// The version's own modules.
enum OwnModule : uint8_t { Itself, Launcher, Intersection };

void refuseVendorForms(const AnalyzedShader &shader) {
  if (shader.module.hasCapability(spv::Capability::RayTracingNV))
    throw Unsupported("shaders for SPV_NV_ray_tracing are not run");
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body)
      if (instruction.has(Trait::UsesHitObject) || instruction.opcode() == Op::OpTraceMotionNV ||
          instruction.opcode() == Op::OpTraceRayMotionNV)
        throw Unsupported(formatted("shaders with Op{} are not run", instruction.spec->name));
}

/// On all but plain launches some scalars are left as the caller has set them, such as its
/// counters.
void fillAnswers(Filler &filler, plan::Plan &plan, uint32_t index) {
  filler.fill(plan.resources, index);
  plan::Resource &answers = plan.resources[index];
  for (uint64_t place = 0; place < answers.layout.stride; place += 4)
    if (filler.kind() != FillKind::Plain && filler.percent(25))
      for (uint64_t at = place; at < answers.data.size(); at += answers.layout.stride)
        plan::writeBits(answers.data.edit(), at * 8, 32, kSentinel);
}

/// Any of the six stages. All but ray generation get a launcher, which sends one ray or call to the
/// shader for each place of the grid.
class Rays final : public Stage {
public:
  explicit Rays(const StageContext &context)
      : Stage(context), model(original.model),
        incomingStorage(model == Model::CallableKHR ? Storage::IncomingCallableDataKHR
                                                    : Storage::IncomingRayPayloadKHR),
        incoming(Payload::find(versions, incomingStorage)),
        attributes(Payload::find(versions, Storage::HitAttributeKHR)) {
    for (const AnalyzedShader *version : versions)
      refuseVendorForms(*version);
    chooseGrid();
    if (model == Model::RayGenerationKHR)
      addGroup(Table::Generation, {0});
    else
      addLauncher();
    for (const AnalyzedShader *version : versions)
      for (const auto &[function, body] : version->functions)
        for (const Instruction &instruction : body)
          if (Op op = instruction.opcode();
              op == Op::OpTraceRayKHR || op == Op::OpExecuteCallableKHR)
            addCallee({&version->module, instruction.words.back()}, op == Op::OpTraceRayKHR);
    if (model == Model::IntersectionKHR)
      logs.reports = addLog("the reported hits", RayLogs::reportArguments(),
                            largest(Storage::HitAttributeKHR));
    if (model == Model::AnyHitKHR)
      logs.endings = addRecords(
          {.name = "the verdicts on hits", .observed = true},
          wordStruct("ray", {{"isIgnored", kUint32, 1}, {"isTerminated", kUint32, 1}}), stage);
  }

  plan::Program program(const AnalyzedShader &version) const override {
    // A version may have lost a variable that it does not use.
    auto own = [&](Payload any, Storage storage) {
      return version.variableIn(storage) ? Payload{&version.module, version.variableIn(storage)}
                                         : any;
    };
    plan::Program modules(kOwnModules, {{}, "main"});
    modules[Itself] = {recordRays(version, logs), version.name};
    if (model != Model::RayGenerationKHR)
      modules[Launcher].words =
          makeLauncher(launching, own(incoming, incomingStorage), model == Model::CallableKHR);
    if (isHitStage())
      modules[Intersection].words =
          makeIntersection(own(attributes, Storage::HitAttributeKHR), attributeFeed);
    return modules;
  }

  void vary(plan::Launch &launch, Filler &random) const override {
    for (size_t axis = 0; axis < 3; ++axis)
      if (launch.source == plan::Launch::Source::Single)
        launch.arguments[axis] = 1;
      else if (!inputs.dispatch)
        launch.arguments[axis] = 1 + random.below(std::min(launch.arguments[axis], 12U));
    // A line of rays reaches large coordinates at little cost.
    if (size_t axis = random.below(2); launch.source == plan::Launch::Source::Search &&
                                       !inputs.dispatch && original.axes[axis] &&
                                       random.percent(8)) {
      launch.arguments = {1, 1, 1};
      launch.arguments[axis] = 33 + random.below(600);
    }
  }

  uint64_t invocationsOf(const plan::Launch &launch) const override {
    return uint64_t{launch.arguments[0]} * launch.arguments[1] * launch.arguments[2];
  }

private:
  bool isHitStage() const { return model == Model::ClosestHitKHR || model == Model::AnyHitKHR; }

  /// The variable of a storage class that has the most words in any version.
  Payload largest(Storage storage) const {
    Payload found;
    for (const AnalyzedShader *version : versions)
      if (Payload own = Payload::find({&version, 1}, storage);
          !found || own.words() > found.words())
        found = own;
    return found;
  }

  void chooseGrid() {
    std::array<uint32_t, 3> grid{8, 8, original.axes[2] ? 2U : 1U};
    // Rays that a ray generation shader cannot tell apart would all do the same.
    for (size_t axis = 0; axis < 2 && model == Model::RayGenerationKHR; ++axis)
      grid[axis] = original.axes[axis] ? draft.hints.resolution[axis] : 1;
    if (original.uses.contains(original.builtinInput(spv::BuiltIn::LaunchSizeKHR)) &&
        original.axes == std::array<bool, 3>{})
      grid = {4, 3, 2};
    grid = inputs.dispatch.value_or(grid);
    draft.plan.steps.push_back({.arguments = {grid[0], grid[1], grid[2]}});
    invocations = static_cast<uint64_t>(std::min(1.0 * grid[0] * grid[1] * grid[2], 0x1p32));
  }

  /// Returns its place in the table.
  uint32_t addGroup(Table table, std::vector<uint32_t> stages) {
    plan::RayTracing &rays = draft.pipeline().rayTracing;
    rays.tables[table].push_back(static_cast<uint32_t>(rays.groups.size()));
    rays.groups.push_back(std::move(stages));
    return static_cast<uint32_t>(rays.tables[table].size() - 1);
  }

  uint32_t addHelper(Model partner, Words words) {
    draft.helpers.push_back({std::move(words), "main"});
    return addPartner(partner, static_cast<uint32_t>(kOwnModules + draft.helpers.size() - 1));
  }

  static plan::Field rayRecordOf(Payload payload) {
    return {.name = "ray", .members = {payload.layout()}};
  }

  void addLauncher() {
    constexpr VkShaderStageFlags launcher = VK_SHADER_STAGE_RAYGEN_BIT_KHR;
    addGroup(Table::Generation, {addPartner(Model::RayGenerationKHR, Launcher)});
    if (incoming)
      launching.payloads =
          addRecords({.name = "the incoming payload", .observed = true, .label = "payload"},
                     rayRecordOf(largest(incomingStorage)), launcher, Draft::random);
    if (model == Model::CallableKHR) {
      addGroup(Table::Callable, {0});
      return;
    }
    if (model == Model::MissKHR) {
      addGroup(Table::Miss, {0});
    } else if (model == Model::IntersectionKHR) {
      addGroup(Table::Hit, {});
      addGroup(Table::Hit, {0});
    } else {
      addGroup(Table::Hit, {0});
      addGroup(Table::Hit, {0, addPartner(Model::IntersectionKHR, Intersection)});
      if (attributes)
        attributeFeed = addRecords({.name = "the hit attributes"},
                                   rayRecordOf(largest(Storage::HitAttributeKHR)),
                                   VK_SHADER_STAGE_INTERSECTION_BIT_KHR, Draft::random);
    }

    uint32_t scene =
        addScene(draft, inputs.seed, 0, model == Model::MissKHR ? Masks::None : Masks::Separate);
    draft.pipeline().bindings.push_back(
        {.binding = launching.sceneBinding = bindings.takeFreeBinding(),
         .type = VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR,
         .stages = launcher,
         .elements = {{.scene = scene}}});
    launching.rays =
        addRecords({.name = "the rays"},
                   {.members = {{.offset = sizeof(Ray) - 4, .scalar = kFloat32}}}, launcher,
                   [scene, boxes = shareOfBoxes(), model = model](Filler &filler, plan::Plan &plan,
                                                                  uint32_t index) {
                     plan::Bytes &data = plan.resources[index].data.edit();
                     for (size_t at = 0; at < data.size(); at += sizeof(Ray)) {
                       Ray ray = aimRay(plan.scenes[scene], filler, filler.percent(boxes));
                       ray.flags = drawFlags(filler, model);
                       std::memcpy(&data[at], &ray, sizeof ray);
                     }
                   });
  }

  /// In percent. A triangle's attributes are two floats, and only triangles have vertices.
  uint32_t shareOfBoxes() const {
    bool needsBoxes = model == Model::IntersectionKHR;
    for (const AnalyzedShader *version : versions) {
      if (version->uses.contains(version->builtinInput(model::newer::kHitTriangleVertexPositions)))
        return 0;
      if (Payload own = Payload::find({&version, 1}, Storage::HitAttributeKHR))
        needsBoxes |= own.words() > 2;
    }
    return needsBoxes ? 100 : 30;
  }

  static uint32_t drawFlags(Filler &filler, Model model) {
    using enum spv::RayFlagsMask;
    uint32_t flags = filler.below(3); // None, opaque, or not opaque.
    if (model == Model::AnyHitKHR && filler.percent(80))
      flags = word(NoOpaqueKHR);
    if (filler.percent(25))
      flags |= word(TerminateOnFirstHitKHR);
    return flags |
           (model != Model::ClosestHitKHR && filler.percent(25) ? word(SkipClosestHitShaderKHR)
                                                                : 0);
  }

  EventLog addLog(std::string name, plan::Field event, Payload payload) {
    constexpr uint64_t kMostEvents = 8, kComfortableBytes = 4 << 20;
    uint64_t bytes = (event.members.size() + payload.words()) * 4;
    if (payload)
      event.members.push_back(payload.layout(event.members.size() * 4));
    auto capacity = static_cast<uint32_t>(
        std::clamp<uint64_t>(kComfortableBytes / bytes / invocations, 1, kMostEvents));
    plan::Field record = wordStruct("ray", {{"count", kUint32, 1}});
    record.members.push_back({.name = std::exchange(event.name, {}),
                              .offset = 4,
                              .count = capacity,
                              .stride = static_cast<uint32_t>(bytes),
                              .members = {event}});
    return {
        addRecords(
            {.name = std::move(name), .observed = true, .label = record.members.back().name + "s"},
            record, stage),
        capacity};
  }

  /// A callee must declare its caller's type of payload, so each type gets partners of its own.
  void addCallee(Payload payload, bool isTrace) {
    auto [entry, isNew] = (isTrace ? logs.traces : logs.calls).try_emplace(payload.signature());
    if (!isNew)
      return;
    Callee &callee = entry->second;
    callee.log = addLog(formatted("the {} with '{}'", isTrace ? "traces" : "calls", payload.name()),
                        isTrace ? RayLogs::traceArguments() : RayLogs::callArguments(), payload);
    constexpr VkShaderStageFlags kPartners = VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR |
                                             VK_SHADER_STAGE_MISS_BIT_KHR |
                                             VK_SHADER_STAGE_CALLABLE_BIT_KHR;
    Answering answering{
        addRecords({.name = formatted("the answers in '{}'", payload.name())}, payload.layout(),
                   kPartners, fillAnswers, kAnswers),
        addRecords({.name = "the counts of answers"}, {.scalar = kUint32}, kPartners)};
    auto answerer = [&](Model partner) {
      return addHelper(partner, makeAnswerer(partner, answering, payload));
    };
    if (!isTrace) {
      callee.index = addGroup(Table::Callable, {answerer(Model::CallableKHR)});
      return;
    }
    callee.index = addGroup(Table::Miss, {answerer(Model::MissKHR)});
    uint32_t closestHit = answerer(Model::ClosestHitKHR);
    callee.hitOffset = addGroup(Table::Hit, {closestHit});
    addGroup(Table::Hit, {closestHit, addHelper(Model::IntersectionKHR, makeIntersection())});
    if (callee.hitOffset > 0xF)
      throw Unsupported("the shader traces rays with too many types of payload");
    draft.pipeline().rayTracing.depth = model == Model::RayGenerationKHR ? 1 : 2;
  }

  Model model;
  Storage incomingStorage;
  Payload incoming, attributes;
  Launching launching;
  Records attributeFeed;
  RayLogs logs;
};

} // namespace

std::unique_ptr<Stage> makeRays(const StageContext &context) {
  return std::make_unique<Rays>(context);
}

} // namespace spvrt::harness

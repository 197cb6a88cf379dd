#include "glsl/prepare/Prepare.h"

#include "support/Format.h"

#include <algorithm>

// Enumerants go by name here, as older headers lack many of them.

namespace spvrt::glsl {
namespace {

using spv::Op;

struct BuiltInName {
  std::string_view builtIn;
  const char *name;
  /// Null if it needs none.
  const char *extension;
};

constexpr BuiltInName kBuiltIns[] = {
    {"PatchVertices", "gl_PatchVerticesIn", nullptr},
    {"FragSizeEXT", "gl_FragSizeEXT", "GL_EXT_fragment_invocation_density"},
    {"FragInvocationCountEXT", "gl_FragInvocationCountEXT", "GL_EXT_fragment_invocation_density"},
    {"RayGeometryIndexKHR", "gl_GeometryIndexEXT", nullptr},
    {"CullMaskKHR", "gl_CullMaskEXT", "GL_EXT_ray_cull_mask"},
    {"CurrentRayTimeNV", "gl_CurrentRayTimeNV", "GL_NV_ray_tracing_motion_blur"},
    {"HitTriangleVertexPositionsKHR", "gl_HitTriangleVertexPositionsEXT",
     "GL_EXT_ray_tracing_position_fetch"},
    {"ViewportMaskNV", "gl_ViewportMask", "GL_NV_viewport_array2"},
    {"SecondaryPositionNV", "gl_SecondaryPositionNV", "GL_NV_stereo_view_rendering"},
    {"SecondaryViewportMaskNV", "gl_SecondaryViewportMaskNV", "GL_NV_stereo_view_rendering"},
    {"PositionPerViewNV", "gl_PositionPerViewNV", "GL_NVX_multiview_per_view_attributes"},
    {"ViewportMaskPerViewNV", "gl_ViewportMaskPerViewNV", "GL_NVX_multiview_per_view_attributes"},
    {"WarpsPerSMNV", "gl_WarpsPerSMNV", "GL_NV_shader_sm_builtins"},
    {"SMCountNV", "gl_SMCountNV", "GL_NV_shader_sm_builtins"},
    {"WarpIDNV", "gl_WarpIDNV", "GL_NV_shader_sm_builtins"},
    {"SMIDNV", "gl_SMIDNV", "GL_NV_shader_sm_builtins"},
    {"CoreIDARM", "gl_CoreIDARM", "GL_ARM_shader_core_builtins"},
    {"CoreCountARM", "gl_CoreCountARM", "GL_ARM_shader_core_builtins"},
    {"CoreMaxIDARM", "gl_CoreMaxIDARM", "GL_ARM_shader_core_builtins"},
    {"WarpIDARM", "gl_WarpIDARM", "GL_ARM_shader_core_builtins"},
    {"WarpMaxIDARM", "gl_WarpMaxIDARM", "GL_ARM_shader_core_builtins"},
};

/// A capability, and the extension that GLSL needs for it.
constexpr std::pair<std::string_view, const char *> kCapabilities[] = {
    {"Int64Atomics", "GL_EXT_shader_atomic_int64"},
    {"ShaderViewportIndexLayerEXT", "GL_ARB_shader_viewport_layer_array"},
    {"ShaderViewportIndex", "GL_ARB_shader_viewport_layer_array"},
    {"ShaderLayer", "GL_ARB_shader_viewport_layer_array"},
    {"ComputeDerivativeGroupQuadsKHR", "GL_KHR_compute_shader_derivatives"},
    {"ComputeDerivativeGroupLinearKHR", "GL_KHR_compute_shader_derivatives"},
    {"MeshShadingEXT", "GL_EXT_mesh_shader"},
    {"VulkanMemoryModel", "GL_KHR_memory_scope_semantics"},
    {"Int64ImageEXT", "GL_EXT_shader_image_int64"},
    {"LongVectorEXT", "GL_EXT_long_vector"},
};

/// The extension for subgroup operations on a scalar type, if it needs one.
std::string subgroupExtensionFor(const Inst &scalar) {
  bool isInteger = scalar.opcode == Op::OpTypeInt && scalar.operands[0] != 32;
  if (!isInteger && (scalar.opcode != Op::OpTypeFloat || scalar.operands[0] != 16))
    return {};
  return std::string("GL_EXT_shader_subgroup_extended_types_") + (isInteger ? "int" : "float") +
         std::to_string(scalar.operands[0]);
}

bool isNamed(std::string_view kind, uint32_t value, std::string_view name) {
  const binary::Enumerant *enumerant = binary::operandKind(kind).find(name);
  return enumerant && enumerant->value == value;
}

} // namespace

void requireExtensions(PreparedModule &editor) {
  std::set<std::string> &extensions = editor.directions.extensions;
  std::string names, capabilities;
  for (const Inst &inst : editor.globals) {
    const Words &operands = inst.operands;
    if (inst.opcode == Op::OpExtension && !inst.string(0).starts_with("SPV_GOOGLE_") &&
        std::ranges::all_of(inst.string(0),
                            [](unsigned char c) { return std::isalnum(c) || c == '_'; })) {
      names += formatted("{}\"{}\"", names.empty() ? "" : ", ", inst.string(0));
    } else if (inst.opcode == Op::OpMemoryModel &&
               operands[1] == edit::word(spv::MemoryModel::Vulkan)) {
      editor.directions.declarations.emplace_back("#pragma use_vulkan_memory_model");
    } else if (inst.opcode == Op::OpCapability) {
      capabilities += formatted("{}{}", capabilities.empty() ? "" : ", ", operands[0]);
      for (auto [capability, extension] : kCapabilities)
        if (isNamed("Capability", operands[0], capability))
          extensions.insert(extension);
    } else if (size_t at = inst.opcode == Op::OpMemberDecorate ? 2 : 1;
               (inst.opcode == Op::OpDecorate || inst.opcode == Op::OpMemberDecorate) &&
               spv::Decoration(operands[at]) == spv::Decoration::BuiltIn) {
      for (auto [builtIn, name, extension] : kBuiltIns) {
        if (!isNamed("BuiltIn", operands[at + 1], builtIn))
          continue;
        editor.directions.builtIns[operands[at + 1]] = name;
        if (extension)
          extensions.insert(extension);
      }
    } else if (inst.opcode == Op::OpTypeImage && operands[5] == 2 && operands[6] == 0 &&
               spv::Dim(operands[1]) != spv::Dim::SubpassData) { // A storage image with no format.
      extensions.insert("GL_EXT_shader_image_load_formatted");
    }
  }
  editor.directions.needs = formatted(
      "{}capabilities = [{}]", names.empty() ? "" : "extensions = [" + names + "], ", capabilities);
  for (const Inst &inst : editor.code) {
    if (!inst.has(Trait::SubgroupOperation))
      continue;
    for (uint16_t index : inst.ids)
      if (std::string name =
              subgroupExtensionFor(editor.scalarOf(editor.definition(inst.operands[index]).type));
          !name.empty())
        extensions.insert(name);
  }
}

} // namespace spvrt::glsl

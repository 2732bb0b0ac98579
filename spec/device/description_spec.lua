local core = require "glnn.core"
local description = require "glnn.device.description"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local profiles = require "glnn.kernels.profiles"

-- Renderer | vendor | family | class | quirks, in the forms that drivers give them.
local DEVICES = [[
NVIDIA GeForce RTX 3060/PCIe/SSE2 | NVIDIA Corporation | nvidia | discrete | staged_reads
GeForce GTX 1060 6GB/PCIe/SSE2 | NVIDIA Corporation | nvidia | discrete | staged_reads
Tesla T4/PCIe/SSE2 | NVIDIA Corporation | nvidia | discrete | staged_reads
NVIDIA Tegra X1 (nvgpu)/integrated | NVIDIA Corporation | nvidia | phone | staged_reads unsafe_timers
NV162 | Mesa | nvidia | integrated |
NVE7 | nouveau | nvidia | integrated |
AMD Radeon RX 6800 (radeonsi, navi21, LLVM 19.1.7, DRM 3.61) | AMD | amd | discrete |
AMD Radeon RX 580 2048SP | ATI Technologies Inc. | amd | discrete |
AMD Radeon(TM) Graphics | ATI Technologies Inc. | amd | integrated |
Radeon RX Vega 11 Graphics | ATI Technologies Inc. | amd | integrated |
AMD Custom GPU 0405 (vangogh, LLVM 15.0.7, DRM 3.54) | AMD | amd | integrated |
ANGLE (Samsung Xclipse 920) on Vulkan 1.1.179 | Samsung Electronics Co., Ltd. | amd | phone |
Mesa Intel(R) Xe Graphics (TGL GT2) | Intel | intel | integrated |
Intel(R) UHD Graphics 620 | Intel | intel | integrated |
Intel(R) Arc(TM) A770 Graphics | Intel | intel | discrete |
Apple M1 (G13G B1) | Mesa | apple | integrated |
Mali-G57 (Panfrost) | Mesa | mali | phone |
Mali-G78 | ARM | mali | phone | scalar_bitwise unsafe_threads unsafe_timers
Mali-G715-Immortalis MC11 | ARM | mali | phone | scalar_bitwise unsafe_threads unsafe_timers
FD630 | freedreno | adreno | phone |
Adreno (TM) 506 | Qualcomm | adreno | phone | flush_each_dispatch unsafe_threads unsafe_timers useless_timers
Adreno (TM) 740 | Qualcomm | adreno | phone | unsafe_threads useless_timers
PowerVR Rogue GE8320 | Imagination Technologies | powervr | phone | ignored_flushes unsafe_binaries unsafe_threads
V3D 4.2.14.0 | Broadcom | videocore | board |
V3D 7.1 | Broadcom | videocore | board |
Vivante GC7000 rev 6214 | etnaviv | other | board |
D3D12 (NVIDIA GeForce RTX 3080) | Microsoft Corporation | nvidia | discrete |
D3D12 (Qualcomm(R) Adreno(TM) X1-85 GPU) | Microsoft Corporation | adreno | phone |
ANGLE (Intel, Intel(R) UHD Graphics 630 Direct3D11 vs_5_0 ps_5_0, D3D11) | Google Inc. (Intel) | intel | integrated |
ANGLE (AMD, AMD Radeon RX 6600 Direct3D11 vs_5_0 ps_5_0, D3D11) | Google Inc. (AMD) | amd | discrete |
ANGLE (ARM, Vulkan 1.3.247 (Mali-G710), Mali-G710-44.0.0) | Google Inc. (ARM) | mali | phone | scalar_bitwise
virgl (Mesa Intel(R) UHD Graphics 620 (KBL GT2)) | Mesa | intel | integrated |
zink Vulkan 1.3(Turnip Adreno (TM) 618 (MESA_TURNIP)) | Mesa | adreno | phone | early_waits inlined_uniforms
zink (llvmpipe (LLVM 15.0.6, 256 bits)) | Mesa | llvmpipe | software | early_waits inlined_uniforms
llvmpipe (LLVM 15.0.6, 256 bits) | Mesa/X.org | llvmpipe | software | useless_timers
softpipe | Mesa/X.org | other | software |
ANGLE (Google, Vulkan 1.3.0 (SwiftShader Device (Subzero)), SwiftShader driver) | Google Inc. | other | software |
]]

local function names_of(set)
  return table.concat(list.filter(list.keys(set), function(name) return set[name] end), " ")
end

describe("a device's description", function()
  for renderer, vendor, family, class, quirks in DEVICES:gmatch "(.-) | (.-) | (.-) | (.-) | ?(.-)\n" do
    it("knows " .. renderer, function()
      local info = { renderer = renderer, vendor = vendor, extensions = {}, software = class == "software" }
      local device = description.from_info(info)
      assert.same({ family, class, quirks }, { device.family, device.class, names_of(core.quirks(renderer, vendor)) })
      assert.equal(profiles.named[family] or profiles.named.other, profiles.for_device(info))
    end)
  end

  it("has the capabilities that the driver lists", function()
    local info =
      { renderer = "FD630", vendor = "Mesa", extensions = { GL_KHR_shader_subgroup = true }, timestamps = true }
    assert.equal("subgroups timers", names_of(description.from_info(info).capabilities))
  end)

  it("has timers on Mali from release 46", function()
    assert.is_string(core.quirks("Mali-G78", "ARM", nil, "OpenGL ES 3.2 v1.r44p1-01eac0").unsafe_timers)
    assert.is_nil(core.quirks("Mali-G78", "ARM", nil, "OpenGL ES 3.2 v1.r46p0-01eac0").unsafe_timers)
  end)

  it("has no timers where ANGLE turns them off in every release", function()
    assert.is_string(core.quirks("Mali-G31", "ARM", nil, "OpenGL ES 3.2 v1.r47p0-01eac0").unsafe_timers)
    assert.is_nil(core.quirks("Mali-G310", "ARM", nil, "OpenGL ES 3.2 v1.r47p0-01eac0").unsafe_timers)
    assert.is_string(core.quirks("SVGA3D; build: RELEASE;  LLVM;", "VMware, Inc.").unsafe_timers)
  end)

  it("gains and loses quirks as GLNN_QUIRKS says", function()
    local quirks = core.quirks("llvmpipe", "Mesa", "staged_reads, -useless_timers,+flush_each_dispatch,")
    assert.equal("flush_each_dispatch staged_reads", names_of(quirks))
    assert.matches("NVIDIA's driver", quirks.staged_reads)
    expect.error(function() core.quirks("llvmpipe", "Mesa", "staged") end, "'staged' is none of", "staged_reads")
  end)

  it("is made once for a context, and has its info", function()
    local context = glnn.default_context()
    assert.equal(description.of(context), description.of(context))
    assert.same(context:info().limits, description.of(context).limits)
  end)
end)

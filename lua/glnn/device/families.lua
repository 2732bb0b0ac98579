-- Which family of GPUs a device belongs to, from the names that its driver gives.
local ascii = require "glnn.base.ascii"

local families = {}

---@alias glnn.GpuKind "llvmpipe"|"nvidia"|"amd"|"intel"|"apple"|"mali"|"adreno"|"powervr"|"videocore"|"other"

---Patterns for lower-case names; the first that matches decides. Layers such as ANGLE, zink, virgl and D3D12 quote the
---name of the device under them, so they need no entry.
---@type { family: glnn.GpuKind, patterns: string[] }[]
local NAMES = {
  { family = "llvmpipe", patterns = { "llvmpipe" } },
  { family = "other", patterns = { "swiftshader", "softpipe", "basic render" } },
  { family = "adreno", patterns = { "adreno", "^fd%d%d%d", "freedreno", "qualcomm" } },
  { family = "mali", patterns = { "mali", "immortalis", "panfrost", "^arm$" } },
  { family = "powervr", patterns = { "powervr", "imagination" } },
  { family = "videocore", patterns = { "v3d", "videocore", "broadcom" } },
  { family = "nvidia", patterns = { "nvidia", "geforce", "quadro", "tegra", "nouveau", "^nv%x%x%x?$" } },
  { family = "amd", patterns = { "radeon", "%f[%w]amd%f[%W]", "%f[%w]ati%f[%W]", "xclipse" } },
  { family = "intel", patterns = { "intel" } },
  { family = "apple", patterns = { "apple" } },
}

---@param name string
---@return glnn.GpuKind?
local function match(name)
  local lower = ascii.lower(name)
  for _, entry in ipairs(NAMES) do
    for _, pattern in ipairs(entry.patterns) do
      if lower:find(pattern) then return entry.family end
    end
  end
end

---The renderer's name decides, and the vendor's only where that says nothing.
---@param info { renderer: string, vendor: string } # from `context:info()`
---@return glnn.GpuKind
function families.of(info) return match(info.renderer) or match(info.vendor) or "other" end

return families

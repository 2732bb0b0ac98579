-- Compiles a list of shaders on several threads, and gives their binaries in order.

---@class glnn.CompilerPool
---@field shaders { source: string, resources: glnn.Resources }[]
---@field compilers glnn.Compiler[]
---@field taken integer
local CompilerPool = {}
CompilerPool.__index = CompilerPool

---Each thread needs a context of its own, which costs about as much as a small shader.
local MOST_THREADS, FEWEST_SHADERS_EACH = 4, 2

---@param index integer # of a shader
---@return glnn.Compiler
function CompilerPool:compiler_for(index) return self.compilers[(index - 1) % #self.compilers + 1] end

---@param index integer
function CompilerPool:begin(index)
  local shader = self.shaders[index]
  if shader then self:compiler_for(index):start(shader.source, shader.resources(), true) end
end

---@param context glnn.Context
---@param shaders { source: string, resources: glnn.Resources }[]
---@return glnn.CompilerPool? # nil for too few shaders, or a driver that allows no such threads
function CompilerPool.start(context, shaders)
  local threads = math.min(math.floor(#shaders / FEWEST_SHADERS_EACH), MOST_THREADS)
  if threads < 2 then return nil end
  local self = setmetatable({ shaders = shaders, compilers = {}, taken = 0 }, CompilerPool)
  for index = 1, threads do
    local made, compiler = pcall(context.compiler, context)
    if not made then break end
    self.compilers[index] = compiler
    self:begin(index)
  end
  return self.compilers[1] and self or nil
end

---@return string?
function CompilerPool:next_source() return (self.shaders[self.taken + 1] or {}).source end

---Waits for the next shader.
---@return string? # nil if it did not compile
function CompilerPool:take()
  self.taken = self.taken + 1
  local binary = self:compiler_for(self.taken):result()
  self:begin(self.taken + #self.compilers)
  return binary
end

function CompilerPool:close()
  for _, compiler in ipairs(self.compilers) do
    compiler:close()
  end
end

return CompilerPool

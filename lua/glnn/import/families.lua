-- Joins the tables of operators that an importer keeps in a module for each family.

---@param prefix string # of the modules' names
---@param families string[]
---@return table<string, table>
return function(prefix, families)
  local entries = {}
  for _, family in ipairs(families) do
    for name, entry in pairs(require(prefix .. family)) do
      assert(not entries[name], name)
      entries[name] = entry
    end
  end
  return entries
end

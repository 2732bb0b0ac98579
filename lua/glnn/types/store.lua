---@meta
-- luacheck: ignore 212 241

---@class glnn.core.store
local store = {}

---Packs a tree of tables, arrays, strings, numbers and booleans as a .glnn container; equal trees give equal bytes.
---@param tree any
---@return string
function store.encode(tree) end

---Unpacks a .glnn container, or says why not. Arrays come back as ranges of `bytes`.
---@param bytes string
---@return any
function store.decode(bytes) end

---@param path string
---@param offset? integer
---@param size? integer
---@return string
function store.read_file(path, offset, size) end

---Writes a temporary file, and renames it to `path`.
---@param path string
---@param bytes string
---@param durable boolean # whether to wait for the disk first
function store.replace_file(path, bytes, durable) end

---A temporary file, which `finish` renames to its path and `cancel` removes.
---@class glnn.core.Replacement
---@field write fun(self: glnn.core.Replacement, bytes: string)
---@field finish fun(self: glnn.core.Replacement)
---@field cancel fun(self: glnn.core.Replacement)

---@param path string
---@return glnn.core.Replacement
function store.start_replacing(path) end

---Gives the absolute path, without links, of something that exists. Of ARCHIVE!/inner/path, the archive must.
---@param path string
---@return string
function store.real_path(path) end

---Makes one folder that only this user can enter.
---@param path string
---@return boolean made
function store.make_folder(path) end

---Marks a file as modified now.
---@param path string
---@return boolean done
function store.touch(path) end

---Lists a folder's regular files, or none if it cannot be read.
---@param path string
---@return { name: string, size: number, modified: number }[]
function store.list_files(path) end

---Removes a file, or a folder that is empty.
---@param path string
---@return boolean done
function store.remove_file(path) end

---Says what is at a path, following links; nothing if there is nothing.
---@param path string
---@return "file"|"folder"|"special"|nil kind
---@return integer? size
function store.status(path) end

---Gives a text that changes whenever the file at a path is written or replaced; nothing if there is none.
---@param path string
---@return string?
function store.stamp(path) end

---A variable of the environment, as UTF-8; nil if it is unset or empty.
---@param name string
---@return string?
function store.variable(name) end

---@param stream 0|1|2 # standard input, output or error
---@return boolean
function store.is_terminal(stream) end

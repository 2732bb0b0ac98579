-- Where the entries of a zip archive lie. The archive may follow other bytes, as in a fused game or a packed model.
local errors = require "glnn.base.errors"

local zip = {}

---Each record's signature, and its size without the parts that vary.
local END = { signature = "PK\5\6", size = 22 }
local WIDE_END = { signature = "PK\6\6", size = 56 }
local WIDE_LOCATOR = { signature = "PK\6\7", size = 20 }
local ENTRY = { signature = "PK\1\2", size = 46 }
local HEADER = { signature = "PK\3\4", size = 30 }

local LONGEST_COMMENT = 65535
local LARGEST_DIRECTORY = 2 ^ 28

---A field with this value has its real one in the Zip64 extra field, which has this tag.
local OVERFLOWED, WIDE_FIELDS = 0xffffffff, 1

---@alias glnn.ReadRange fun(offset: integer, size: integer): string

---@class glnn.ZipEntry
---@field is_folder? boolean
---@field size integer
---@field header integer # the offset of its own header, which its bytes follow
---@field is_stored? boolean # neither compressed nor encrypted

---@param what string
---@return any # never
local function damaged(what) return errors.raise("the zip archive is damaged: %s", what) end

---@param bytes string
---@param offset integer # from 0
---@param width integer
---@return integer
local function number_at(bytes, offset, width)
  if offset + width > #bytes then damaged "a record is cut short" end
  local value = 0
  for position = offset + width, offset + 1, -1 do
    value = value * 256 + bytes:byte(position)
    if value > 2 ^ 53 then damaged "a size is too large" end
  end
  return value
end

---@param bytes string
---@param offset integer
---@param record { signature: string, size: integer }
---@return boolean
local function has(bytes, offset, record)
  return offset >= 0 and offset + record.size <= #bytes and bytes:sub(offset + 1, offset + 4) == record.signature
end

---The end record is the one whose comment ends the file. Where a signature follows the archive, it is the last one.
---@param tail string
---@return integer? offset
local function find_end(tail)
  local last, ending = nil, nil
  for position in tail:gmatch("()" .. END.signature) do
    local offset = position - 1
    if has(tail, offset, END) then
      last = offset
      if offset + END.size + number_at(tail, offset + 20, 2) == #tail then ending = offset end
    end
  end
  return ending or last
end

---@param tail string # the last bytes of the file
---@return integer offset # in `tail`, where the directory ends
---@return integer size # of the directory
---@return integer start # of the directory, as the archive counts
local function find_directory(tail)
  local last = find_end(tail) or errors.raise "it is not in a zip archive, or that archive is truncated"
  local wide = last - WIDE_LOCATOR.size - WIDE_END.size
  if has(tail, wide, WIDE_END) then return wide, number_at(tail, wide + 40, 8), number_at(tail, wide + 48, 8) end
  return last, number_at(tail, last + 12, 4), number_at(tail, last + 16, 4)
end

---Replaces the values that overflowed their 32 bits.
---@param values integer[] # the size, the compressed size and the header's offset
---@param extra string
local function widen(values, extra)
  local offset = 0
  local function find_fields()
    while number_at(extra, offset, 2) ~= WIDE_FIELDS do
      offset = offset + 4 + number_at(extra, offset + 2, 2)
    end
  end
  local taken = 0
  for index, value in ipairs(values) do
    if value == OVERFLOWED then
      find_fields()
      values[index] = number_at(extra, offset + 4 + 8 * taken, 8)
      taken = taken + 1
    end
  end
end

---Lists an archive's entries by name. Every folder is among them, without its slash, and the root is "".
---@param read glnn.ReadRange
---@param size integer # of the file
---@return table<string, glnn.ZipEntry>
function zip.entries(read, size)
  local tail_start = math.max(size - (WIDE_END.size + WIDE_LOCATOR.size + END.size + LONGEST_COMMENT), 0)
  local ending, directory_size, declared_start = find_directory(read(tail_start, size - tail_start))
  local start = tail_start + ending - directory_size
  if start < declared_start or directory_size > LARGEST_DIRECTORY then damaged "its directory is not all there" end
  local origin = start - declared_start -- what comes before the archive may be counted, or not
  local directory, offset = read(start, directory_size), 0

  local folder = { is_folder = true, size = 0, header = 0 }
  local entries = { [""] = folder }
  while offset < #directory do
    if not has(directory, offset, ENTRY) then damaged "its directory has something other than entries" end
    local function field(at, width) return number_at(directory, offset + at, width) end
    local name_end = offset + ENTRY.size + field(28, 2)
    local extra_end = name_end + field(30, 2)
    local name = directory:sub(offset + ENTRY.size + 1, name_end):gsub("\\", "/"):gsub("^%./", "")
    local values = { field(24, 4), field(20, 4), field(42, 4) }
    widen(values, directory:sub(name_end + 1, extra_end))
    local is_encrypted = field(8, 2) % 2 == 1
    local is_stored = field(10, 2) == 0 and not is_encrypted
    if is_stored and values[1] ~= values[2] then damaged "a stored entry has two sizes" end
    entries[name] = { size = values[1], header = origin + values[3], is_stored = is_stored }
    for slash in name:gmatch "()/" do
      entries[name:sub(1, slash - 1)] = folder
    end
    offset = extra_end + field(32, 2)
  end
  return entries
end

---The offset in the file at which an entry's bytes begin.
---@param read glnn.ReadRange
---@param entry glnn.ZipEntry
---@return integer
function zip.start(read, entry)
  local header = read(entry.header, HEADER.size)
  if not has(header, 0, HEADER) then damaged "an entry is not where its directory says" end
  return entry.header + HEADER.size + number_at(header, 26, 2) + number_at(header, 28, 2)
end

return zip

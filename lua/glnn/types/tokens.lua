---@meta glnn.tokens
-- luacheck: ignore 212 241
-- The native module under glnn.text: Unicode, regular expressions, and the loops over a vocabulary.
-- Ids count from 0, and positions in text from 1.

local tokens = {}

---Replaces what is not UTF-8 with U+FFFD.
---@param text string
---@return string
function tokens.repair(text) end

---Counts the bytes at the end that begin a character, but do not finish it.
---@param text string
---@return integer
function tokens.unfinished(text) end

---@param text string
---@return string
function tokens.lower(text) end

---@param text string
---@return string
function tokens.upper(text) end

---@param text string
---@param form "NFC"|"NFD"|"NFKC"|"NFKD"
---@return string
function tokens.normalize(text, form) end

---Applies SentencePiece's precompiled normaliser.
---@param text string
---@param charsmap string
---@return string
function tokens.map_characters(text, charsmap) end

---@class glnn.tokens.Pattern
local Pattern = {}

---@param text string # UTF-8
---@return integer[] # the first and last position of each match, in turn
function Pattern:matches(text) end

---Compiles a regular expression in PCRE2's syntax.
---@param source string
---@param literal? boolean # it is plain text
---@return glnn.tokens.Pattern
function tokens.pattern(source, literal) end

---src/text/vocabulary.h describes these.
---@class glnn.tokens.Spelling
---@field unknown? integer
---@field fuse_unknown? boolean
---@field byte_fallback? boolean
---@field whole_words? boolean
---@field prefix? string
---@field suffix? string
---@field most_characters? integer

---Appends the words' ids to `ids`. If `literal`, they include no reserved token.
---@alias glnn.tokens.Speller fun(self, words: string[], how: glnn.tokens.Spelling, literal: boolean, ids: integer[])

---@class glnn.tokens.Vocabulary
---@field bpe glnn.tokens.Speller
---@field unigram glnn.tokens.Speller
---@field wordpiece glnn.tokens.Speller
local Vocabulary = {}

---Finds the first token in the text, and of those that start there the longest.
---@param text string
---@param from integer
---@return integer? first
---@return integer last
---@return integer id
function Vocabulary:find(text, from) end

---Does a little of the building. No other method works until it is done.
---@return boolean done
function Vocabulary:build() end

---Adds the next best merge.
---@param left integer
---@param right integer
---@param merged integer
function Vocabulary:add_merge(left, right, merged) end

---Says which tokens literal text is never spelt with.
---@param ids integer[]
function Vocabulary:reserve(ids) end

---@class glnn.tokens.VocabularyParts
---@field tokens (string|false)[] # by id + 1
---@field scores? number[] # by id + 1
---@field merge_count? integer # without it, BPE goes by the scores

---@param parts glnn.tokens.VocabularyParts
---@return glnn.tokens.Vocabulary
function tokens.vocabulary(parts) end

---@class glnn.tokens.Automaton
local Automaton = {}

---Adds the next state. Those nearest the end come first.
---@param state glnn.AutomatonState
function Automaton:add(state) end

---@param state integer
---@param text string
---@return integer? # nil if the text cannot come next
function Automaton:follow(state, text) end

---A number of tokens that is enough to reach the end.
---@param state integer
---@return integer? # nil if the vocabulary cannot spell the way
function Automaton:tokens_left(state) end

---Gives a bit for each id: set if the token can come next, and leaves at most `most_left` tokens to the end.
---@param state integer
---@param most_left integer
---@param size integer # of the mask, in ids
---@param also integer[] # more ids to set
---@return string mask
---@return integer highest_left # a bound from which the mask no longer changes
function Automaton:mask(state, most_left, size, also) end

---@param vocabulary glnn.tokens.Vocabulary
---@param count integer # of its states, which must all be added before it is used
---@return glnn.tokens.Automaton
function tokens.automaton(vocabulary, count) end

return tokens

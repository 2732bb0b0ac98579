#!/bin/bash
# Usage, by `make test-hosts`: hosts.sh BUNDLE
# Runs the examples for Neovim and Luanti in those programs, where each must answer as plain LuaJIT does.
set -euo pipefail

checkout=$PWD bundle=$PWD/$1 model=$PWD/spec/fixtures/language_models/llama
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
unset LUA_PATH LUA_CPATH
cd "$work"

# same HOST LOG: compares answer.txt, which the host has written.
same() {
  if [[ ! -s expected.txt ]] || ! cmp expected.txt answer.txt; then echo "FAILED $1" && cat "$2" && exit 1; fi
  rm answer.txt
  echo "ok  $1"
}

mkdir lua
unzip -q "$bundle" -d lua
OPTIONS="{ max_tokens = 40, temperature = 0 }"
luajit -e "io.write((dofile('lua/glnn.lua').text.load('$model'):chat():ask('Hello', $OPTIONS)))" >expected.txt

cp "$checkout/examples/neovim/ask.lua" lua
cat >init.lua <<END
require "ask"("$model", $OPTIONS)
vim.cmd "Ask Hello"
assert(not vim.b.is_answered, "the command did not return until it had answered")
assert(vim.wait(100000, function() return vim.b.is_answered end))
assert(io.open("answer.txt", "wb")):write(table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")):close()
END
timeout 120 nvim --headless --clean -n --cmd "set runtimepath^=$work" -c "luafile init.lua" -c "qall!" >neovim.log 2>&1
same Neovim neovim.log

# A world with an empty game of its own. The second mod is not trusted, and stands for a player.
mods=world/game/mods
mkdir -p $mods/player
cp -R "$checkout/examples/luanti" $mods/oracle
cp -R lua/glnn* $mods/oracle
cp -R "$model" $mods/oracle/model
echo "name = Empty" >world/game/game.conf
echo "gameid = empty" >world/world.mt
printf '%s\n' "secure.trusted_mods = oracle" "mg_name = singlenode" "bind_address = 127.0.0.1" "ipv6_server = false" \
  "port = $((20000 + RANDOM % 10000))" >minetest.conf
cat >$mods/player/init.lua <<'END'
assert(not pcall(require, "glnn") and not package.loadlib, "security is off")
function minetest.chat_send_player(_, text)
  minetest.safe_file_write(minetest.get_worldpath() .. "/answer.txt", text)
  minetest.request_shutdown()
end
minetest.after(0, function() minetest.registered_chatcommands.ask.func("player", "Hello") end)
END
HOME=$work PATH=$PATH:/usr/games timeout 120 minetest --server --world world --config minetest.conf \
  >luanti.log 2>&1 || true
mv world/answer.txt . || true
same "Luanti, with security on" luanti.log

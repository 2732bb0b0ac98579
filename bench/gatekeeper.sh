#!/bin/bash
# Usage, by `make bench-gatekeeper`: gatekeeper.sh ARCHIVE...
# Plays each archive of examples/gatekeeper as a player would get it: unpacked in a new folder, with a new home and an
# empty PATH, and one for Windows under Wine. Recordings stand in for the microphone.
set -euo pipefail

work=$(mktemp -d)
export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe="
game=""
trap 'kill $game 2>/dev/null || true; wineserver --kill 2>/dev/null || true; rm -r "$work"' EXIT

FOLDER=$work luajit -e '
  local glnn = require "glnn"
  local voice = glnn.speech.voice "examples/gatekeeper/models/voice.glnn"
  local lines = { "Good evening. Open the gate, please.", "Borin, I would like to buy an apple.", "How is the weather?" }
  for index, line in ipairs(lines) do
    local sound, rate = voice:speak(line)
    glnn.audio.save(("%s/%d.wav"):format(os.getenv "FOLDER", index), sound:pad { rate / 2, rate }, rate)
  end'
recordings=("$work"/*.wav)

# Prints what the player and the people have said in a saved game.
conversation() {
  SAVED=$1 luajit -e '
    for name, messages in pairs(require("glnn").json.load(os.getenv "SAVED").conversations) do
      for index = 4, #messages do
        local message = messages[index]
        if message.words then print("  You: " .. message.words) end
        if message.role == "assistant" and message.content ~= "" then print(("  %s: %s"):format(name, message.content)) end
      end
    end'
}

megabytes() { awk '{ sum += $1 } END { printf "%.0f MB", sum / 1e6 }'; }

# Sound goes to no device. The OpenAL under Wine crashes unless it also has a back end that could record.
for archive; do
  home=$(mktemp -d -p "$work")
  unzip -q "$archive" -d "$home"
  kept=$home/.local
  command=("$(command -v love)" gatekeeper.love)
  if [[ -e $home/gatekeeper/gatekeeper.exe ]]; then
    wineboot --init >/dev/null 2>&1
    kept=$WINEPREFIX/drive_c/users
    command=(/usr/lib/wine/wine64 gatekeeper.exe)
  fi
  (cd "$home/gatekeeper" && exec env -i PATH= HOME="$home" DISPLAY="$DISPLAY" XAUTHORITY="${XAUTHORITY:-}" \
    ALSOFT_DRIVERS=null,winmm WINEPREFIX="$WINEPREFIX" WINEDEBUG=-all "${command[@]}" "${recordings[@]}") &
  game=$!

  said=""
  SECONDS=0
  until (($(grep -c '^  \(Mara\|Borin\|Pip\):' <<<"$said") >= ${#recordings[@]})); do
    sleep 5
    if ! kill -0 $game || ((SECONDS > 1800)); then echo "$archive did not answer every line" && exit 1; fi
    saved=$(find "$kept" -name saved.json 2>/dev/null || true)
    said=${saved:+$(conversation "$saved")}
  done
  peak=$(awk '/^VmHWM/ { print $2 * 1024 }' /proc/$game/status | megabytes)
  kill $game
  wait $game || true

  echo "$archive: $(stat -c %s "$archive" | megabytes), peak $peak resident"
  echo "  it wrote $(find "$kept" "$home/.cache/glnn" -type f -printf '%s\n' 2>/dev/null | megabytes) to its save folder and glnn's cache"
  echo "$said"
done

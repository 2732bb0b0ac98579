-- Speech: a recognizer turns it into text, and a voice turns text into it.
local speech = {}

speech.recognizer = require "glnn.speech.recognizer"
speech.voice = require "glnn.speech.voice"
speech.phonemize = require("glnn.speech.espeak").phonemize

return speech

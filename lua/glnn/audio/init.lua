-- Sound: files, raw samples, resampling and spectra. A sound is a float32 tensor of channels x frames, from -1 to 1.
local files = require "glnn.audio.files"
local samples = require "glnn.audio.samples"
local spectra = require "glnn.audio.spectra"

local audio = {}

audio.load = files.load
audio.save = files.save
audio.decode = files.decode
audio.encode = files.encode

audio.frombytes = samples.frombytes
audio.tobytes = samples.tobytes
audio.resample = samples.resample

audio.hann_window = spectra.hann_window
audio.stft = spectra.stft
audio.istft = spectra.istft
audio.mel_filters = spectra.mel_filters

return audio

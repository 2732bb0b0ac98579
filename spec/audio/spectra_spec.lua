local expect = require "spec.support.expect"
local glnn = require "glnn"

local audio = glnn.audio
local known = glnn.safetensors.load("spec/audio/fixtures/spectra.safetensors")

describe("the Fourier transform", function()
  it("agrees with PyTorch along any axis, at any length", function()
    expect.near(known.fft, known.pairs:fft(9, 1), 1e-4)
    expect.near(known.ifft, known.pairs:ifft(), 1e-4)
    expect.near(known.rfft, known.signal:rfft(100), 1e-4)
    expect.near(known.irfft, known.pairs:irfft(11, 1), 1e-4)
    expect.near(known.unfold, known.pairs:unfold(1, 3, 2), 0)
    expect.error(function() known.signal:fft() end, "real and imaginary parts")
  end)

  it("splits a long signal, and finds its one tone", function()
    local samples, bins = {}, {}
    for index = 1, 1026 do
      samples[index] = math.sin(2 * math.pi * 77 * (index - 1) / 1026) / 513
      bins[index] = index <= 514 and { 0, index == 78 and -1 or 0 } or nil
    end
    local spectrum = glnn.tensor(samples):rfft()
    expect.near(bins, spectrum)
    expect.near(samples, spectrum:irfft(), 1e-4)
  end)

  it("gives a real signal's negative first and middle bins the phase +pi, as PyTorch does", function()
    local spectrum = glnn.tensor({ -3, 0.1, -0.7, 0.3, -1.9, 0.2 }):rfft()
    local phases = spectrum:select(2, 2):atan2(spectrum:select(2, 1))
    expect.near({ math.pi, math.pi }, { phases[1], phases[4] })
  end)
end)

describe("spectra", function()
  local ODD = { hop_length = 4, win_length = 11, window = "hann", normalized = true }

  it("agree with torch.stft, eagerly and compiled", function()
    local function centred(x) return audio.stft(x, 16, { window = audio.hann_window(16) }) end
    expect.near(known.centred, centred(known.signal), 1e-4)
    expect.near(known.centred, glnn.compile(centred, { { 2, -1 } })(known.signal), 1e-4)
    expect.near(known.plain, audio.stft(known.signal[1], 8, { hop_length = 8, center = false }), 1e-4)
    local options = setmetatable({ pad_mode = "constant" }, { __index = ODD })
    expect.near(known.odd, audio.stft(known.signal[1], 15, options), 1e-4)
    expect.error(function() audio.stft(glnn.ones { 8 }, 16) end, "at least 9 samples")
  end)

  it("agree with torch.istft", function()
    expect.near(known.signal, audio.istft(known.centred, 16, { window = "hann", length = 101 }), 1e-4)
    expect.near(known.changed, audio.istft(known.odd * known.odd:norm(2, -1, true), 15, ODD), 1e-4)
    expect.error(function() audio.istft(known.centred, 32) end, "17 bins")
  end)

  it("share one plan between lengths", function()
    local options = { window = "hann" }
    local round_trip = glnn.compile(
      function(x) return audio.istft(audio.stft(x, 16, options), 16, options) end,
      { { -1 } }
    )
    for _, length in ipairs { 100, 92, 84 } do
      local signal = known.signal[1]:narrow(1, 1, length)
      expect.near(signal, round_trip(signal), 1e-4)
    end
    assert.equal(1, round_trip:stats().plans)
  end)

  it("have librosa's mel filters", function()
    expect.near(known.slaney, audio.mel_filters(16000, 64, { n_mels = 9 }))
    expect.near(
      known.htk,
      audio.mel_filters(22050, 63, { n_mels = 5, fmin = 90, fmax = 7600, htk = true, norm = false })
    )
  end)
end)

"""The recordings are espeak-ng's. Its samples are taken as 16 kHz, so that no resampler comes into the comparison."""

import subprocess

import numpy as np
import transformers

WAV_HEADER = 44
WORDS_A_MINUTE = "200"


def recording(case):
    wav = subprocess.check_output(["espeak-ng", "--stdout", "-p", "80", "-s", WORDS_A_MINUTE, case["say"]])
    return np.tile(np.frombuffer(wav[WAV_HEADER:], np.int16), case.get("times", 1)).astype(np.float32) / 32768


def recognizer(folder, cases):
    pipeline = transformers.pipeline("automatic-speech-recognition", folder)
    results = []
    for case in cases:
        samples = recording(case)
        heard = pipeline(samples, chunk_length_s=20, return_timestamps="word")
        words = [dict(text=word["text"], start=word["timestamp"][0], stop=word["timestamp"][1]) for word in heard["chunks"]]
        results.append({"text": heard["text"], "words": words})
        if case.get("logits"):
            inputs = pipeline.feature_extractor(samples, sampling_rate=16000, return_tensors="pt")
            results[-1]["logits"] = pipeline.model(**inputs).logits[0].tolist()
    return results

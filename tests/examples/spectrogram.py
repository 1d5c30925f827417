"""Holds the spectrogram's numbers against NumPy's, and decodes its picture: spectrogram.py PROGRAM."""

import io
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import wave
import zlib
from pathlib import Path

import numpy as np

BANDS = 64
DITHER_VARIANCE = 2.0**-30 / 12
PROGRAM = sys.argv[1]
ON_GPU = os.environ.get("REEL_DEVICE", "").startswith("cuda")


class Skip(Exception):
    pass


def output_of(*command, data=None):
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    assert done.returncode == 0, f"{command[0]} failed: {done.stderr.decode()}"
    return done.stdout


def read_png(data):
    """The rows of palette indices, with every checksum verified."""
    assert data[:8] == b"\x89PNG\r\n\x1a\n", "no PNG signature"
    chunks, at = {}, 8
    while at < len(data):
        end = at + 8 + int.from_bytes(data[at : at + 4], "big")
        assert data[end : end + 4] == zlib.crc32(data[at + 4 : end]).to_bytes(4, "big"), "a wrong CRC"
        chunks[data[at + 4 : at + 8]] = data[at + 8 : end]
        at = end + 4
    assert list(chunks) == [b"IHDR", b"PLTE", b"IDAT", b"IEND"], list(chunks)
    width, height, depth, kind = struct.unpack(">IIBB3x", chunks[b"IHDR"])
    assert (depth, kind, len(chunks[b"PLTE"])) == (8, 3, 768), "not 256 colours"
    rows = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(height, width + 1)
    assert not rows[:, 0].any(), "a row is filtered"
    return rows[:, 1:]


def run(wav, channels):
    """The decibels and the picture of a file that arrives through a pipe, or of the program's own sweep."""
    with tempfile.TemporaryDirectory() as folder:
        numbers, picture = Path(folder, "numbers"), Path(folder, "picture")
        output_of(PROGRAM, "--numbers", numbers, "--picture", picture, *(["/dev/stdin"] if wav else []), data=wav)
        return np.fromfile(numbers, np.float32).reshape(channels, -1, BANDS), read_png(picture.read_bytes())


def to_wav(samples, rate):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((len(samples), 4, rate, 0, "NONE", ""))
        writer.writeframes(np.round(samples.T * 2**31).astype("<i4").tobytes())
    return file.getvalue()


def compare(decibels, samples, rate, window):
    """Returns the mel power found, and that which the dither alone should give."""
    hop = window // 4
    padded = np.pad(samples, ((0, 0), (window - hop, -samples.shape[1] % hop)))
    frames = np.lib.stride_tricks.sliding_window_view(padded, window, axis=1)[:, ::hop]
    hann = np.hanning(window + 1)[:-1]
    mels = np.linspace(0, 2595 * np.log10(1 + rate / 2 / 700), BANDS + 2)
    edges = 700 * (10 ** (mels / 2595) - 1)
    filters = np.array(
        [np.interp(np.fft.rfftfreq(window, 1 / rate), edges[i : i + 3], [0, 1, 0]) for i in range(BANDS)]
    )
    wanted = np.abs(np.fft.rfft(frames * hann)) ** 2 @ filters.T
    assert decibels.shape == wanted.shape, f"the shape is {decibels.shape}, not {wanted.shape}"

    # The root of a band's power is a norm, so the dither moves it by no more than the dither's own norm.
    found = 10 ** (decibels.astype(np.float64) / 10)
    dither = DITHER_VARIANCE * np.sum(hann**2) * filters.sum(axis=1)
    allowed = 5 * np.sqrt(dither) + 1e-5 * np.sqrt(wanted) + 2e-6
    excess = np.max(np.abs(np.sqrt(found) - np.sqrt(wanted)) / allowed)
    assert excess <= 1, f"{excess:.1f} times the allowed error at {rate} Hz"
    return found, dither


def check_noise(channels, frames, rate, window):
    samples = np.random.default_rng(frames).uniform(-0.9, 0.9, (channels, frames))
    decibels, picture = run(to_wav(samples, rate), channels)
    compare(decibels, samples, rate, window)
    assert picture.shape == (min(channels, 16) * 256, 960), picture.shape


def the_sweep_and_its_picture():
    hertz = 100 * 75 ** (np.arange(128000) / 128000)
    rising = 0.5 * np.sin(np.cumsum(2 * np.pi * hertz / 16000))
    decibels, picture = run(None, 2)
    compare(decibels, np.array([rising, rising[::-1]]), 16000, 512)
    # The brightest row of each column climbs in the upper half, and sinks in the lower.
    upper, lower = (np.argmax(half[:, 8::40], axis=0) for half in np.split(picture, 2))
    assert np.all(np.diff(upper) <= 0) and upper[0] > 230 and upper[-1] < 20, upper
    assert np.all(np.diff(lower) >= 0) and lower[0] < 20 and lower[-1] > 230, lower


def more_channels_than_one_step_holds_at_an_odd_rate():
    check_noise(19, 3001, 44101, 2048)


def files_shorter_than_a_window():
    check_noise(1, 1, 8000, 256)
    if not ON_GPU:
        check_noise(2, 300, 16000, 512)


def the_lowest_and_highest_rates():
    if ON_GPU:
        raise Skip("the rate changes only what the host computes")
    check_noise(1, 500, 1, 256)
    check_noise(1, 9000, 768000, 8192)


def silence_shows_fresh_dither_in_every_hop_and_channel():
    silence = np.zeros((2, 64000))
    decibels, picture = run(to_wav(silence, 16000), 2)
    found, dither = compare(decibels, silence, 16000, 512)
    assert np.allclose(found.mean(axis=(0, 1)) / dither, 1, atol=0.2), "the dither has the wrong level"
    assert len(np.unique(decibels.reshape(-1, BANDS), axis=0)) == 1000, "some dither repeats"
    assert picture.max() < 64, "silence is not dark"


def speech_in_the_formats_that_sox_pipes():
    if not (shutil.which("espeak-ng") and shutil.which("sox")):
        raise Skip("espeak-ng or sox is not installed")
    speech = output_of("espeak-ng", "--stdout", "Record it once.")
    formats = [("signed", 24), ("unsigned", 8), ("signed", 16), ("signed", 32), ("float", 32), ("float", 64)]
    for encoding, bits in formats[: 1 if ON_GPU else None]:
        convert = f"sox -t wav - -t wav -e {encoding} -b {bits} - gain -3 rate 16000 remix 1 1v0.1"
        wav = output_of(*convert.split(), data=speech)
        samples = np.frombuffer(output_of("sox", "-t", "wav", "-", "-t", "f64", "-", data=wav)).reshape(-1, 2).T
        compare(run(wav, 2)[0], samples, 16000, 512)


def gpu_count():
    try:
        import reel
    except ModuleNotFoundError as missing:
        raise Skip(f"{missing.name} is not installed") from None
    return reel.gpu_count()


def passes(test):
    try:
        if ON_GPU and gpu_count() == 0:
            raise Skip("no GPU")
        test()
        print(f"PASS {test.__name__}")
    except Skip as reason:
        print(f"SKIP {test.__name__}: {reason}")
    except (AssertionError, ValueError, zlib.error) as cause:
        print(f"FAIL {test.__name__}: {cause}")
        return False
    return True


TESTS = [
    the_sweep_and_its_picture,
    more_channels_than_one_step_holds_at_an_odd_rate,
    files_shorter_than_a_window,
    the_lowest_and_highest_rates,
    silence_shows_fresh_dither_in_every_hop_and_channel,
    speech_in_the_formats_that_sox_pipes,
]
sys.exit(sum(not passes(test) for test in TESTS))

#!/usr/bin/env python3
"""Writes the duel's effects and music into the working folder."""
import math
import random
import wave

RATE = 11025


def write(name, seconds, sample):
    with wave.open(name, "wb") as file:
        file.setparams((1, 1, RATE, 0, "NONE", ""))
        times = (i / RATE for i in range(int(seconds * RATE)))
        file.writeframes(bytes(128 + round(120 * sample(t)) for t in times))


def tone(cycles):
    return math.sin(2 * math.pi * cycles)


def theme(t):
    beat, within = divmod(t, 0.2)
    root = (0, -4, -2, -5)[int(beat) // 8]
    note = root + (0, 7, 12, 7, 15, 12, 7, 12)[int(beat) % 8]
    fade = min(1, within * 200) * (1 - within / 0.2)
    return fade * (0.5 * tone(220 * 2 ** (note / 12) * within) + 0.4 * tone(110 * 2 ** (root / 12) * within))


noise = random.Random(1)
write("shot.wav", 0.12, lambda t: (1 - t / 0.12) * tone(1400 * t - 4500 * t * t))
write("launch.wav", 0.4, lambda t: (1 - t / 0.4) * (0.6 * tone(150 * t + 500 * t * t) + noise.uniform(-0.3, 0.3)))
write("blast.wav", 0.6, lambda t: (1 - t / 0.6) ** 3 * (0.5 * tone(60 * t) + noise.uniform(-0.5, 0.5)))
write("theme.wav", 6.4, theme)

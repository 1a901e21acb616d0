"""The front end's settings and the shipped files, shared by training and serving."""

from pathlib import Path

SHIPPED_MODEL = Path(__file__).with_name("genres.onnx")
SHIPPED_HEADS = Path(__file__).with_name("traits.npz")

SAMPLE_RATE = 22_050
WINDOW = 1024
HOP = 512
BANDS = 128
RANGE_DB = 80.0

FRAGMENT_SECONDS = 3
FRAGMENT_SAMPLES = FRAGMENT_SECONDS * SAMPLE_RATE
FRAGMENT_FRAMES = 1 + FRAGMENT_SAMPLES // HOP

# Written into every exported model, and compared when it is loaded.
FRONT_END = {
    "sample_rate": SAMPLE_RATE,
    "window": WINDOW,
    "hop": HOP,
    "bands": BANDS,
    "range_db": RANGE_DB,
    "frames": FRAGMENT_FRAMES,
}

"""The front end's settings, shared by training and serving."""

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

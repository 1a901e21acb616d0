"""Tagged audio files, made and retagged as a user's tools would."""

import io

import mutagen
import soundfile

from segue.audio.synthetic import synthetic_clip

FORMATS = {".mp3": "MP3", ".flac": "FLAC", ".ogg": "OGG", ".wav": "WAV"}


def write_song(path, seed, seconds=4, **tags):
    samples, rate = soundfile.read(io.BytesIO(synthetic_clip(seed, seed, seconds)))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        soundfile.write(file, samples, rate, format=FORMATS[path.suffix.lower()])
    return retag(path, **tags) if tags else path


def retag(path, **tags):
    file = mutagen.File(path, easy=True)
    if file.tags is None:
        file.add_tags()
    file.update(tags)
    file.save()
    return path

import io

from mutagen.flac import FLAC, Picture
from PIL import Image


def picture(colour):
    file = io.BytesIO()
    Image.new("RGB", (8, 8), colour).save(file, "PNG")
    return file.getvalue()


def with_cover(path, content):
    file, cover = FLAC(path), Picture()
    cover.type, cover.mime, cover.data = 3, "image/png", content
    file.add_picture(cover)
    file.save()
    return path

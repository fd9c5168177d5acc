import io
import os
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageFile
from skimage import data

from scenepool.errors import PhotoError
from scenepool.photo import MAX_BYTES, open_photo

COFFEE = Image.fromarray(data.coffee()).reduce(4)
GREY = COFFEE.convert("L")
# How a camera stores an upright scene under each EXIF orientation.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags.tobytes()


def assert_shows(photo, expected, tolerance=7):
    assert (photo.mode, photo.size, photo.info) == ("RGB", expected.size, {})
    assert np.abs(np.asarray(photo, float) - np.asarray(expected.convert("RGB"))).mean() <= tolerance


def swapped_profile():
    """sRGB with its red and blue primaries exchanged."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")


def png_claiming(width, height):
    png = bytearray(saved(GREY, "PNG"))
    png[16:24] = struct.pack(">II", width, height)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    return bytes(png)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "GIF", "BMP", "JPEG2000", "PPM"])
def test_a_photo_is_opened_by_its_content(kind, tmp_path):
    path = tmp_path / "photo.txt"
    path.write_bytes(saved(COFFEE, kind))
    assert_shows(open_photo(path), COFFEE)


def test_paths_bytes_streams_and_images_give_the_same_pixels(tmp_path):
    path = tmp_path / "photo.png"
    COFFEE.save(path)
    stream = io.BytesIO(path.read_bytes())
    for source in (path, str(path), path.read_bytes(), stream, stream, COFFEE):
        assert_shows(open_photo(source), COFFEE, 0)


def test_a_stream_that_cannot_seek_is_read():
    reading, writing = os.pipe()
    os.write(writing, saved(COFFEE.reduce(8), "PNG"))
    os.close(writing)
    with os.fdopen(reading, "rb") as stream:
        assert_shows(open_photo(stream), COFFEE.reduce(8), 0)


@pytest.mark.parametrize(
    ("kind", "orientation"),
    [("JPEG", orientation) for orientation in STORED] + [(kind, 6) for kind in ("PNG", "WEBP", "TIFF", "HEIF", "AVIF")],
)
def test_a_rotated_photo_is_turned_upright_once(kind, orientation):
    content = saved(COFFEE.transpose(STORED[orientation]), kind, exif=exif(orientation))
    assert_shows(open_photo(content), COFFEE)
    assert_shows(open_photo(Image.open(io.BytesIO(content))), COFFEE)


@pytest.mark.parametrize("damage", [{"exif": b"Exif\0\0nonsense"}, {"icc_profile": b"nonsense"}])
def test_damaged_metadata_does_not_cost_the_photo(damage):
    assert_shows(open_photo(saved(COFFEE, "JPEG", **damage)), COFFEE)


@pytest.mark.parametrize(
    ("kind", "dtype", "white"),
    [("PNG", "u2", 65535), ("TIFF", ">u2", 65535), ("TIFF", "i4", 65535), ("TIFF", "f4", 1), ("TIFF", "f4", 255)],
)
def test_deep_samples_are_scaled_not_clipped(kind, dtype, white):
    samples = (np.asarray(GREY) / 255 * white).astype(dtype)
    assert_shows(open_photo(saved(Image.fromarray(samples), kind)), GREY, 0.5)


def test_a_few_wild_float_samples_do_not_darken_the_rest():
    samples = np.asarray(GREY, np.float32) / 255
    samples[0, :3] = np.nan, np.inf, 3
    assert_shows(open_photo(Image.fromarray(samples)), GREY, 0.5)


@pytest.mark.parametrize("mode", Image.MODES)
def test_every_pillow_mode_is_shrunk_to_rgb(mode):
    photo = open_photo(Image.new(mode, (40, 20)), side=10)
    assert (photo.mode, photo.size) == ("RGB", (20, 10))


def test_cmyk_keeps_its_colours():
    assert_shows(open_photo(saved(COFFEE.convert("CMYK"), "JPEG")), COFFEE)


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_a_colour_profile_is_converted_to_srgb_from_any_thread(mode):
    content = saved(Image.merge("RGB", COFFEE.split()[::-1]).convert(mode), "PNG", icc_profile=swapped_profile())
    with ThreadPoolExecutor(4) as pool:
        for photo in pool.map(open_photo, [content] * 8):
            assert_shows(photo, COFFEE, 1)


def test_colours_hidden_under_transparency_do_not_leak_when_shrinking():
    pixels = np.full((8, 8, 4), 255, np.uint8)
    pixels[::2] = (0, 255, 0, 0)
    assert_shows(open_photo(Image.fromarray(pixels), side=2), Image.new("RGB", (2, 2), "white"), 0)


@pytest.mark.parametrize(("mode", "key"), [("P", 0), ("L", 0), ("I;16", 0), ("RGB", (0, 0, 0))])
def test_a_transparent_colour_becomes_white(mode, key):
    content = saved(Image.new(mode, (4, 4)), "PNG", transparency=key)
    assert_shows(open_photo(content), Image.new("RGB", (4, 4), "white"), 0)


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "MPO", "TIFF"])
def test_the_first_of_several_frames_is_used(kind):
    assert_shows(open_photo(saved(COFFEE, kind, save_all=True, append_images=[COFFEE.rotate(180)])), COFFEE)


@pytest.mark.parametrize("kind", ["JPEG", "BMP"])
@pytest.mark.parametrize(
    ("size", "expected"),
    [((2000, 1000), (250, 125)), ((3000, 100), (3000, 100)), ((199, 400), (199, 400)), ((1, 1), (1, 1))],
)
def test_shrinking_keeps_the_shape_and_the_side_asked_for(kind, size, expected):
    assert open_photo(saved(Image.new("RGB", size), kind), side=120).size == expected


def test_a_callers_image_is_left_alone():
    image = Image.open(io.BytesIO(saved(COFFEE, "JPEG", exif=exif(6), icc_profile=swapped_profile())))
    info = dict(image.info)
    open_photo(image, side=10)
    assert (image.size, image.info, image.getexif()[0x0112]) == (COFFEE.size, info, 6)
    assert open_photo(COFFEE) is not COFFEE


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "GIF", "BMP"])
@pytest.mark.parametrize("lenient", [False, True])
def test_a_truncated_file_is_refused_whatever_other_libraries_set(kind, lenient, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", lenient)
    content = saved(COFFEE, kind)
    for length in (30, len(content) // 2):
        with pytest.raises(PhotoError, match="truncated"):
            open_photo(content[:length])
    assert ImageFile.LOAD_TRUNCATED_IMAGES is lenient


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not a picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
        ("no such photo.jpg", "no such file"),
        (".", "folder"),
        (Image.new("RGB", (0, 0)), "no pixels"),
    ],
)
def test_a_refusal_gives_its_reason(source, reason):
    with pytest.raises(PhotoError, match=reason):
        open_photo(source)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("width", [16_000, 60_000])
def test_over_250_megapixels_is_refused_from_the_header(width):
    with pytest.raises(PhotoError, match="250 megapixels"):
        open_photo(png_claiming(width, 16_000))


@pytest.mark.filterwarnings("error")
def test_a_200_megapixel_photo_opens_without_a_warning():
    # The header of a small JPEG is enough, since the decoder pads a scan that ends properly.
    jpeg = saved(Image.new("L", (16, 16)), "JPEG")
    at = jpeg.index(b"\xff\xc0") + 5
    limit = Image.MAX_IMAGE_PIXELS
    photo = open_photo(jpeg[:at] + struct.pack(">HH", 12_240, 16_320) + jpeg[at + 4 :])
    assert photo.size == (340, 255)
    assert limit == Image.MAX_IMAGE_PIXELS


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(PhotoError, match="1 GB"):
        open_photo(tmp_path / "huge.jpg")


def test_importing_loads_no_heavy_library():
    code = "import sys, scenepool.photo; assert not {'torch', 'cv2'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)})

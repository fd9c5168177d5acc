"""Turn whatever people call a photo into upright 8-bit sRGB pixels."""

import io
import os
import stat
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path, PurePath
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import (
    AvifImagePlugin,
    BmpImagePlugin,
    ExifTags,
    GifImagePlugin,
    Image,
    ImageCms,
    ImageFile,
    Jpeg2KImagePlugin,
    JpegImagePlugin,
    PngImagePlugin,
    PpmImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)

from scenepool.errors import PhotoError
from scenepool.parallel import SharedSetting

PhotoLike = str | os.PathLike | bytes | BinaryIO | Image.Image

MAX_PIXELS = 250_000_000
MAX_BYTES = 1_000_000_000
HEAD_BYTES = 16
RAW_SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".erf", ".iiq", ".kdc", ".mrw", ".nef", ".nrw", ".orf", ".pef"}
    | {".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"}
)

pillow_heif.register_heif_opener()
# Damaged EXIF is common and harmless, and the user can do nothing about it.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")

# Photo formats only: others, such as EPS, hand the file to outside programs.
_OPENERS = [
    Image.OPEN[str(plugin.format)]
    for plugin in (
        JpegImagePlugin.JpegImageFile,
        PngImagePlugin.PngImageFile,
        WebPImagePlugin.WebPImageFile,
        AvifImagePlugin.AvifImageFile,
        pillow_heif.HeifImageFile,
        TiffImagePlugin.TiffImageFile,
        GifImagePlugin.GifImageFile,
        BmpImagePlugin.BmpImageFile,
        Jpeg2KImagePlugin.Jpeg2KImageFile,
        PpmImagePlugin.PpmImageFile,
    )
]
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_DAMAGED = "The picture is truncated or damaged. Copy or download it again."
_TOO_MANY_PIXELS = f"The picture has more than {MAX_PIXELS // 10**6} megapixels. Save a smaller copy."


@contextmanager
def _our_pillow_limits() -> Iterator[None]:
    saved = ImageFile.LOAD_TRUNCATED_IMAGES, Image.MAX_IMAGE_PIXELS
    ImageFile.LOAD_TRUNCATED_IMAGES, Image.MAX_IMAGE_PIXELS = False, MAX_PIXELS
    yield
    ImageFile.LOAD_TRUNCATED_IMAGES, Image.MAX_IMAGE_PIXELS = saved


_pillow_limits = SharedSetting(_our_pillow_limits)


def open_photo(source: PhotoLike, side: int = 224) -> Image.Image:
    """Return the photo as a new upright sRGB image without metadata, or raise PhotoError.

    A big picture is shrunk by a whole factor that leaves both sides at least `side` pixels long.
    """
    if side < 1:
        raise ValueError("side must be at least 1.")
    with _pillow_limits, _decoded(source, side) as image:
        turn = _turn(image)
        profile = image.info.get("icc_profile")
        image = _eight_bit(image)
    # Shrinking comes first so that every later step touches few pixels. Pillow weights the mean by alpha.
    factor = min(image.size) // side
    if factor > 1:
        image = image.reduce(factor)
    if turn is not None:
        image = image.transpose(turn)
    photo = _srgb(image, profile)
    if image.mode in ("LA", "RGBA"):
        photo = Image.composite(photo, Image.new("RGB", photo.size, "white"), image.getchannel("A"))
    photo.info = {}
    return photo


def looks_like_photo(head: bytes) -> bool:
    """Tell whether a file that begins with these HEAD_BYTES bytes is in a photo format."""
    return bool(_openers_for(head))


def check_file(name: str, size: int) -> None:
    """Refuse a file from its name and size alone, before any of it is read."""
    # Most RAW files are TIFFs whose first picture is a thumbnail, so their content would mislead.
    if PurePath(name).suffix.lower() in RAW_SUFFIXES:
        raise PhotoError("Camera RAW files cannot be read. Export the photo as JPEG.")
    if size > MAX_BYTES:
        raise PhotoError(f"The file is larger than {MAX_BYTES // 10**9} GB. Save a smaller copy.")


def why_unreadable(error: OSError | ValueError) -> str:
    """Say why the system would not open a file or folder."""
    # ValueError is how Python refuses a path that no file can have.
    if isinstance(error, FileNotFoundError | NotADirectoryError | ValueError):
        return "There is no such file or folder. Check the path."
    if isinstance(error, PermissionError):
        return "There is no permission to read it. Change its permissions or use a copy."
    return f"It cannot be read: {error.strerror or error}. Check the path and the disk."


@contextmanager
def _decoded(source: PhotoLike, side: int) -> Iterator[Image.Image]:
    if isinstance(source, Image.Image):
        _load(source)
        yield source
        return
    with _stream(source) as stream:
        image = _identify(stream)
        _load(image, draft_side=side)
        yield image


@contextmanager
def _stream(source: str | os.PathLike | bytes | BinaryIO) -> Iterator[BinaryIO]:
    try:
        if isinstance(source, str | os.PathLike):
            path = Path(source)
            status = path.stat()
            # Opening a pipe would wait for ever.
            if not stat.S_ISREG(status.st_mode):
                raise PhotoError("This is a folder, pipe or device, not a photo. Give the path of a photo.")
            check_file(path.name, status.st_size)
            with path.open("rb") as file:
                yield file
        elif isinstance(source, bytes):
            yield io.BytesIO(source)
        elif source.seekable():
            source.seek(0)
            yield source
        else:
            data = source.read(MAX_BYTES + 1)
            check_file("", len(data))
            yield io.BytesIO(data)
    except (OSError, ValueError) as error:
        raise PhotoError(why_unreadable(error)) from error


def _openers_for(head: bytes) -> list[Callable[[BinaryIO, str], ImageFile.ImageFile]]:
    # A string from `accept` means that this build of Pillow lacks the codec.
    return [opener for opener, accept in _OPENERS if accept and accept(head) is True]


def _identify(stream: BinaryIO) -> ImageFile.ImageFile:
    """Read the header. Unlike Image.open, this tells a damaged photo from a file that never was one."""
    head = stream.read(HEAD_BYTES)
    if not head:
        raise PhotoError("The file is empty. Copy or download it again.")
    openers = _openers_for(head)
    if not openers:
        raise PhotoError("The file is not a picture in a known format. Use JPEG, PNG, WebP, HEIC, AVIF or TIFF.")
    # AVIF and HEIF share a signature, so one's refusal is not the last word.
    for opener in openers:
        stream.seek(0)
        try:
            return opener(stream, "")
        except Image.DecompressionBombError as error:
            raise PhotoError(_TOO_MANY_PIXELS) from error
        except Exception as error:  # Parsers raise nearly anything on bad bytes.
            cause = error
    raise PhotoError(_DAMAGED) from cause


def _load(image: Image.Image, draft_side: int | None = None) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise PhotoError(_TOO_MANY_PIXELS)
    if not image.width or not image.height:
        raise PhotoError("The picture has no pixels. Use another one.")
    try:
        # JPEG only: a HEIF draft is the embedded thumbnail, which would hide a truncated picture.
        if draft_side and isinstance(image, JpegImagePlugin.JpegImageFile):
            image.draft(None, (draft_side, draft_side))
            # Each block costs a wait for the interpreter lock when other threads are busy.
            image.decodermaxblock = 1 << 22
        image.load()
    except MemoryError as error:
        raise PhotoError("There is not enough memory for this picture. Save a smaller copy.") from error
    except Exception as error:  # So do decoders.
        raise PhotoError(_DAMAGED) from error


def _turn(image: Image.Image) -> Image.Transpose | None:
    """The turn still owed after loading, by which time TIFF and HEIF have made theirs and cleared the tag."""
    try:
        return _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Good pixels are worth having without their EXIF.
        return None


def _eight_bit(image: Image.Image) -> Image.Image:
    """Bring any mode to L, LA, RGB, RGBA or CMYK, which can be averaged and colour managed."""
    if image.mode.startswith(("I", "F")):
        return _scaled_grey(image)
    grey = image.mode in ("1", "L", "LA", "La")
    if image.has_transparency_data:
        mode = "LA" if grey else "RGBA"
    else:
        mode = "L" if grey else "CMYK" if image.mode == "CMYK" else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _scaled_grey(image: Image.Image) -> Image.Image:
    """Scale deep samples to 8 bits, where Pillow's own conversion would clip them."""
    samples = np.nan_to_num(np.array(image, dtype=np.float32), copy=False, posinf=0, neginf=0)
    peak = float(samples.max())
    # Only 16-bit modes state their range. The margins leave room for highlights and resampling overshoot.
    if image.mode.startswith("I;16"):
        white = 65535.0
    elif image.mode == "F" and peak < 16:
        white = 1.0
    else:
        white = 255.0 if peak < 384 else max(peak, 65535.0)
    if "transparency" in image.info:
        samples[samples == image.info["transparency"]] = white
    samples.clip(0, white, out=samples)
    samples *= 255 / white
    return Image.fromarray(samples.round(out=samples).astype(np.uint8))


def _srgb(image: Image.Image, profile: object) -> Image.Image:
    """Return a new RGB image of the colour channels."""
    mode = image.mode.removesuffix("A")
    transform = _transform(profile, mode) if isinstance(profile, bytes) else None
    if transform is None:
        return image.convert("RGB")
    return transform.apply(image if image.mode == mode else image.convert(mode))


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Building a transform costs more than applying it, and one camera's photos share a profile."""
    try:
        # Without its pixel cache a transform has no state for threads to share.
        return ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except ImageCms.PyCMSError:  # Damaged, or made for other channels: the pixels are taken as they are.
        return None

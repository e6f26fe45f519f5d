"""Pictures whose size changes, and HDR."""

import numpy as np
import pytest

from cluereel.media.decode import decode
from cluereel.media.playable import convert
from cluereel.media.proxy import read_frames
from cluereel.schemas.errors import VideoError
from cluereel.schemas.settings.media import MediaSettings
from tests.clips import run_ffmpeg

LIMITS = MediaSettings(timeout_s=120)
H264 = "-c:v libx264 -preset ultrafast -pix_fmt yuv420p"
VP9 = "-c:v libvpx-vp9 -deadline realtime -pix_fmt yuv420p"


def joined(folder, name, pieces, codec=H264):
    """Pieces of (size, seconds), red with a blue top half, as one stream."""
    suffix = "ts" if "264" in codec else "webm"
    for n, (size, seconds) in enumerate(pieces):
        source = f"color=red:s={size}:r=10:d={seconds},drawbox=h=ih/2:c=blue:t=fill"
        run_ffmpeg("-f", "lavfi", "-i", source, *codec.split(), folder / f"{n}.{suffix}")
    (folder / "list").write_text("".join(f"file {n}.{suffix}\n" for n in range(len(pieces))))
    run_ffmpeg("-f", "concat", "-i", folder / "list", "-c", "copy", folder / name)
    return folder / name


@pytest.mark.parametrize(
    ("name", "codec", "pieces", "size"),
    [
        ("a.mp4", H264, [("320x180", 1), ("1280x720", 9)], (1280, 720)),
        ("a.ts", H264, [("640x360", 1), ("160x90", 9)], (160, 90)),
        ("a.mkv", H264, [("160x90", 2), ("320x180", 2), ("640x360", 5), ("160x90", 1)], (640, 360)),
        ("a.flv", H264, [("160x90", 1), ("640x360", 5)], (640, 360)),
        ("a.webm", VP9, [("160x90", 1), ("320x180", 5)], (320, 180)),
        ("a.mp4", f"{H264} -g 1", [("160x90", 10), ("320x180", 20)], (320, 180)),
    ],
)
def test_the_size_is_that_of_most_of_the_video(tmp_path, name, codec, pieces, size):
    decoded = decode(joined(tmp_path, name, pieces, codec), tmp_path, LIMITS)
    assert (decoded.measurements.width, decoded.measurements.height) == size
    frames = list(read_frames(decoded.proxy))
    assert len(frames) == sum(seconds for _, seconds in pieces) and frames[0].height == min(size[1], 480)
    assert not decoded.measurements.cuts_s


def test_a_part_of_another_shape_gets_bars(tmp_path):
    video = joined(tmp_path, "a.mkv", [("180x320", 2), ("320x180", 4), ("180x320", 1)])
    frames = list(read_frames(decode(video, tmp_path, LIMITS).proxy))
    assert [max(frame.getpixel((20, 150))) > 200 for frame in frames] == [False] * 2 + [True] * 4 + [False]
    assert all(frame.getpixel((160, 150))[0] > 200 for frame in frames)


@pytest.mark.parametrize(("degrees", "blue_at"), [(90, (20, 160)), (180, (160, 160)), (270, (160, 160))])
def test_a_turned_video_may_change_size(tmp_path, degrees, blue_at):
    upright = joined(tmp_path, "a.mp4", [("160x90", 1), ("320x180", 3)])
    run_ffmpeg("-display_rotation", degrees, "-i", upright, "-c", "copy", video := tmp_path / "b.mp4")
    for frame in read_frames(decode(video, tmp_path, LIMITS).proxy):
        assert frame.size == ((320, 180) if degrees == 180 else (180, 320))
        assert frame.getpixel(blue_at)[2] > 200 and frame.getpixel((frame.width - blue_at[0], 20))[0] > 200


def test_a_later_size_past_the_limit_is_refused(tmp_path):
    video = joined(tmp_path, "a.mkv", [("160x90", 2), ("640x360", 2)])
    with pytest.raises(VideoError, match=r"640x360 pixels, and media\.max_pixels"):
        decode(video, tmp_path, MediaSettings(max_pixels=100_000))


def hdr(path, colour, transfer, white_nits=100, pixels="yuv420p10le"):
    encode = f"zscale=tin=bt709:pin=bt709:t={transfer}:m=bt2020nc:p=bt2020:r=tv:npl={white_nits}"
    source = f"color={colour}:s=64x48:r=10:d=1,format=gbrp,{encode},format={pixels}"
    run_ffmpeg("-f", "lavfi", "-i", source, "-c:v", "libx265", "-x265-params", "log-level=none", path)
    return path


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
@pytest.mark.parametrize("rgb", [(255, 0, 0), (40, 160, 60), (200, 150, 120), (60, 60, 60)], ids=str)
def test_hdr_keeps_its_colours(tmp_path, transfer, rgb):
    video = hdr(tmp_path / "a.mp4", f"0x{bytes(rgb).hex()}", transfer)
    assert next(read_frames(decode(video, tmp_path, LIMITS).proxy)).getpixel((9, 9)) == pytest.approx(
        rgb, abs=30
    )


def test_hdr_highlights_stay_apart_from_white(tmp_path):
    videos = [hdr(tmp_path / f"{nits}.mp4", "white", "smpte2084", nits) for nits in (203, 1000)]
    white, highlight = (np.mean(next(read_frames(decode(v, tmp_path, LIMITS).proxy))) for v in videos)
    assert 225 < white < highlight - 5


def test_reviewers_see_hdr_as_the_models_do(tmp_path):
    video = hdr(tmp_path / "a.mov", "red", "arib-std-b67", pixels="yuv420p")
    shown = next(read_frames(convert(video, tmp_path, LIMITS, None))).getpixel((9, 9))
    assert shown == pytest.approx((240, 0, 0), abs=30)

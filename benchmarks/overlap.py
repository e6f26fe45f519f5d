"""How well shared footage is found on real videos, and how fast it is looked up among many.

python -m benchmarks.overlap accuracy [SEED]
python -m benchmarks.overlap scale [VIDEOS]
"""

import resource
import statistics
import sys
import time
from collections import Counter
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.excerpts import FILMS, excerpts
from benchmarks.footage import real
from cluereel.corpus.dataset.footage import Entry, FootageIndex
from cluereel.media.decode import decode
from cluereel.media.lookup import HashIndex, anchors
from cluereel.media.overlap import overlaps
from cluereel.media.signature import has_border, with_borderless
from cluereel.schemas.measurements import SAMPLES_PER_S, Signature
from cluereel.schemas.settings.media import MediaSettings
from cluereel.store import paths
from cluereel.store.workspace import Workspace

VIDEO_S = 120


def signatures(video):
    """As a run makes it, and as that of release 0.1 is completed, with the original at hand and without."""
    with TemporaryDirectory() as scratch:
        decoded = decode(video, Path(scratch), MediaSettings())
        samples = np.fromfile(Path(scratch, "samples.gray"), np.uint8).reshape(-1, 36, 64)
        old = Signature(hashes=[*map(old_hash, samples)], loudness_db=decoded.signature.loudness_db)
        completed = with_borderless(old, decoded.proxy)
        return decoded.signature, decoded.signature if has_border(completed) else completed, completed


def old_hash(gray):
    across, down = (np.cos(np.pi * np.outer(np.arange(1, 9), np.arange(n) + 0.5) / n) for n in (64, 36))
    waves = down @ gray @ across.T
    blank = np.abs(waves).sum() < 3 * gray.size / 4
    return 0 if blank else int.from_bytes(np.packbits(waves > np.median(waves)).tobytes())


def matches(asking, stored):
    index = HashIndex()
    index.add((name, anchors(signature)) for name, signature in stored.items())
    return {
        name: {overlap.video_id for overlap in overlaps(signature, index, stored.get)}
        for name, signature in asking.items()
    }


def accuracy(seed=0):
    films = {film: (group, same[0]) for group, entries in FILMS.items() for same in entries for film in same}
    cuts = {
        cut.path.name: cut
        for film, (_, first) in films.items()
        if film == first
        for cut in excerpts(film, seed)
    }
    both = {name: signatures(cuts[name].path if name in cuts else real(name)) for name in (*films, *cuts)}
    new, old, by_proxy = ({name: pair[n] for name, pair in both.items()} for n in range(3))
    film_of = {name: films[cuts[name].film if name in cuts else name][1] for name in both}
    cases = {"new": (new, new), "new against format 1": (new, old), "format 1": (old, old)}
    cases["format 1, originals gone"] = (by_proxy, by_proxy)
    for case, (asking, stored) in cases.items():
        found = matches(asking, stored)
        for group in FILMS:
            own = {name: cut for name, cut in cuts.items() if films[cut.film][0] == group}
            missed = Counter(
                f"{cut.film}, {cut.change}"
                for name, cut in own.items()
                if cut.film not in found[name] or name not in found[cut.film]
            )
            print(
                f"{case}, {group}: {len(own) - missed.total()} of {len(own)} excerpts found in either order"
            )
            print("".join(f"    missed {count}: {what}\n" for what, count in missed.items()), end="")
        unrelated = [(a, b) for a, b in combinations(both, 2) if film_of[a] != film_of[b]]
        apart = [
            (a, b)
            for a, b in combinations(cuts, 2)
            if film_of[a] == film_of[b]
            and min(cuts[a].end_s, cuts[b].end_s) <= max(cuts[a].start_s, cuts[b].start_s)
        ]
        for what, pairs in (
            ("pairs from different videos", unrelated),
            ("separate parts of one video", apart),
        ):
            joined = Counter(film_of[a] for a, b in pairs if b in found[a] or a in found[b])
            print(f"{case}: {joined.total()} of {len(pairs):,} {what} joined {dict(joined) or ''}")


def made_up(draws):
    """Shots of 4 s, whose hashes drift by 3 bits a sample."""
    count = VIDEO_S * SAMPLES_PER_S
    steps = np.bitwise_xor.reduce(np.uint64(1) << draws.integers(0, 64, (3, count), np.uint64))
    steps[:: 4 * SAMPLES_PER_S] = draws.integers(0, 2**64, VIDEO_S // 4, np.uint64)
    return Signature.model_construct(hashes=np.bitwise_xor.accumulate(steps).tolist(), borderless=[])


def scale(videos=100_000):
    """Made-up hashes are spread more evenly than those of real pictures, which give more candidates."""
    draws, wanted = np.random.default_rng(0), {}
    with TemporaryDirectory() as folder:
        workspace = Workspace.open(folder, create=True)
        for number in range(videos):
            name, signature = f"v{number}", made_up(draws)
            entry = Entry(id=name, signature=paths.video(name, "signature.json"), anchors=anchors(signature))
            workspace.write(paths.entry(paths.FOOTAGE, name), entry)
            if number % (videos // 50) == 0:
                workspace.write(entry.signature, Signature(hashes=signature.hashes))
                wanted[name] = Signature(hashes=made_up(draws).hashes[40:] + signature.hashes[101:141])
        index, started = FootageIndex(workspace), time.process_time()
        index.overlaps(made_up(draws))
        print(f"{videos:,} videos of {VIDEO_S} s: index read in {time.process_time() - started:.1f} CPU s")
        for what, call in (
            ("a look-up", index.overlaps),
            ("entering a video", lambda s: index.enter(f"n{id(s)}", "none", s)),
        ):
            times_s, hits = [], 0
            for name, signature in wanted.items():
                started = time.process_time()
                hits += [overlap.video_id for overlap in call(signature)] == [name]
                times_s.append(time.process_time() - started)
            print(f"{what}: median {1000 * statistics.median(times_s):.0f} CPU ms; {hits} of 50 found")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB")


if __name__ == "__main__":
    {"accuracy": accuracy, "scale": scale}[sys.argv[1]](*map(int, sys.argv[2:]))

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from active_tactile.recordings import encoding

STAMPS_NS = st.lists(st.integers(0, 2 * 10**18), max_size=5)


@given(STAMPS_NS, st.integers(0, 2**32))
def test_frames_in_bulk_are_the_bytes_of_single_ones(stamps_ns, seed):
    texels = np.random.default_rng(seed).integers(4096, size=(len(stamps_ns), 486), dtype=np.uint16)
    bulk = encoding.encode_frames(np.array(stamps_ns, dtype=np.int64), texels)
    assert list(bulk) == list(map(encoding.encode_frame, stamps_ns, texels))


@given(STAMPS_NS, st.lists(st.text(max_size=9), min_size=1, max_size=7), st.integers(0, 2**32))
def test_poses_in_bulk_are_the_bytes_of_single_ones(stamps_ns, names, seed):
    poses = np.random.default_rng(seed).normal(size=(len(stamps_ns), len(names)))
    bulk = encoding.encode_poses(np.array(stamps_ns, dtype=np.int64), names, poses)
    pairs = zip(stamps_ns, poses, strict=True)
    assert list(bulk) == [encoding.encode_joints(stamp, names, pose) for stamp, pose in pairs]

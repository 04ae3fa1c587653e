"""The linear envelopes of a C3D file's EMG channels."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
from scipy import ndimage, signal

from synth.anatomy.muscles import MUSCLES
from synth.geometry.arrays import Array
from synth.kinetics.channel_names import muscles_of
from synth.mocap.c3d_file import C3DFile
from synth.mocap.marker_map import IGNORE

BAND_HZ, ENVELOPE_HZ = (20, 450), 6
LOWEST_RATE = 400
"""Of a raw signal, in hertz. Below it, most of a muscle's spectrum is lost or aliased."""
SHORTEST_SECONDS = 0.5
DROPOUT_SECONDS, GATED_SHARE = 0.05, 1 / 3
"""Recorders write a constant where they lose samples. A signal that is constant so often has its noise gated out."""
LEAST_CONTRAST = {"raw": 4, "rectified": 2}
"""An envelope whose peak is not so many times its resting level is noise, which normalising would pass off as work."""
MOST_NAMED = 128
_ADVICE = "Name them in the job's emg_map."


def read_envelopes(file: C3DFile, emg_map: Mapping[str, str]) -> tuple[dict[str, Array], list[str]]:
    """Each recognised muscle's envelope (F,) as a share of its peak, and notes that name the other channels."""
    left_out = defaultdict(list)
    envelopes = {}
    channels = _channels(file, emg_map)
    uses = Counter(muscle for _, muscle in channels.values())
    usable = [channel for channel, (_, muscle) in channels.items() if muscle in MUSCLES and uses[muscle] == 1]
    signals = dict(zip(usable, np.moveaxis(file.analog(usable), 2, 0), strict=True)) if usable else {}
    for channel, (label, muscle) in channels.items():
        if muscle not in MUSCLES:
            left_out[f"they name no {'side' if muscle else 'muscle that is known'}. {_ADVICE}"].append(label)
        elif uses[muscle] > 1:
            left_out["several name one muscle. Map all but one to `ignore` in the job's emg_map."].append(label)
        elif isinstance(found := _normalised(signals[channel], file.rate), str):
            left_out[found].append(label)
        else:
            envelopes[muscle] = found
    notes = [
        f"No EMG from {', '.join(labels[:MOST_NAMED])}"
        + f" and {len(labels) - MOST_NAMED} more" * (len(labels) > MOST_NAMED)
        + f": {cause}"
        for cause, labels in left_out.items()
    ]
    return envelopes, notes if channels else ["It has no EMG channels."]


def _channels(file: C3DFile, emg_map: Mapping[str, str]) -> dict[int, tuple[str, str | None]]:
    """The label and muscle of each channel that is neither ignored nor a plate's. A description can name it too."""
    count = file.analog_channels
    labels, descriptions = (
        [str(text) for text in (file.values("ANALOG", name) + [""] * count)[:count]]
        for name in ("LABELS", "DESCRIPTIONS")
    )
    plates = set(file.numbers("FORCE_PLATFORM", "CHANNEL") - 1) if file.number("FORCE_PLATFORM", "USED") else set()
    named = zip(labels, muscles_of(labels, emg_map), muscles_of(descriptions, emg_map), strict=True)
    channels = {
        channel: (label or f"channel {channel + 1}", by_label or by_description)
        for channel, (label, by_label, by_description) in enumerate(named)
    }
    return {channel: each for channel, each in channels.items() if channel not in plates and each[1] != IGNORE}


def _normalised(samples: Array, frame_rate: float) -> Array | str:
    """The envelope of samples (F, samples in a frame) at the instant of each frame, or why there is none."""
    values, rate = samples.ravel().astype(float), frame_rate * samples.shape[1]
    if len(samples) < SHORTEST_SECONDS * frame_rate or rate <= 4 * ENVELOPE_HZ:
        return "the recording is too short, or sampled too slowly."
    lost = ~np.isfinite(values)
    if lost.all() or not np.ptp(values[~lost]):
        return "the signal is constant."
    values[lost] = np.median(values[~lost])
    kind = "raw" if _is_raw(values) else "rectified"
    if kind == "raw":
        if rate < LOWEST_RATE:
            return f"a raw signal needs at least {LOWEST_RATE} samples a second."
        held = ndimage.binary_opening(np.diff(values, prepend=np.nan) == 0, np.ones(round(DROPOUT_SECONDS * rate)))
        lost |= held & (held.mean() < GATED_SHARE)
        values = _filtered(values, 4, (BAND_HZ[0], min(BAND_HZ[1], 0.45 * rate)), "bandpass", rate)
    envelope = _filtered(np.abs(values), 2, ENVELOPE_HZ, "lowpass", rate).clip(0)
    envelope[ndimage.maximum_filter1d(lost, 2 * round(rate / ENVELOPE_HZ))] = np.nan
    envelope = envelope[:: samples.shape[1]]
    if np.isnan(envelope).all() or np.nanmax(envelope) <= LEAST_CONTRAST[kind] * np.nanpercentile(envelope, 10):
        return "there is no activity above the resting level."
    return envelope / np.nanmax(envelope)


def _is_raw(values: Array) -> bool:
    """Some amplifiers and labs store a rectified signal: it rests near zero, and rises from there in one direction."""
    low, middle, high = np.percentile(values, (0.5, 50, 99.5))
    return bool(low < -0.05 * high or high - middle < 1.5 * (middle - low))


def _filtered(values: Array, order: int, hertz: float | tuple[float, float], kind: str, rate: float) -> Array:
    """A Butterworth filter, run in both directions so that it has no lag."""
    sections = signal.butter(order, hertz, kind, fs=rate, output="sos")
    return np.asarray(signal.sosfiltfilt(sections, values, padtype="even", padlen=int(rate * SHORTEST_SECONDS) // 2))

"""A response that comes at an unusual time, as when the markers lag or lead the flashes."""

import numpy as np

from p300sda.recordings.audit.sample import Sample

_USUAL_RISE_S = (0.07, 0.65)  # when the classes first differ by most of what they ever do
_RISEN = 0.7
_SEEN_S = (0.15, 0.45)  # epochs that leave out part of this may miss a usual response


def timing_notes(sample: Sample) -> list[str]:
    separations, times_s = sample.classes.course, sample.times_s
    if times_s[0] > _SEEN_S[0] or times_s[-1] < _SEEN_S[1]:
        return []
    rise_s = times_s[np.argmax(separations >= _RISEN * separations.max())]
    earliest_s, latest_s = _USUAL_RISE_S
    if sample.differs_before_flash or (rise_s < earliest_s and sample.classes.differ()):
        when, cause, sign = "before or at", "lag", "negative"
    elif rise_s > latest_s and sample.classes.differ():
        when, cause, sign = f"only {rise_s:.2f} s after", "lead", "positive"
    else:
        return []
    return [
        f"the response to targets comes at an unusual time, {when} the marker. If the markers {cause} the "
        f'flashes, the epochs miss part of it: set a {sign} "events: shift_s" in the manifest (for ready-cut '
        'epochs, check "epochs: start_s")'
    ]

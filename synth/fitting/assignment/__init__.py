"""Decides what each marker is. Labels propose readings, and the reading that fits a whole body best wins.

A reading gives each marker one option: a landmark, a segment that it rides on, a joint centre that software computed,
or nothing. Its cost is −2 log probability, summed over the labels (`priors`), the markers' positions (`geometry`) and
the pose. `seeds` finds readings to start from without a pose, and `search` improves them.
"""

"""What a recording's force plates and EMG channels measured, for each frame of a fitted motion."""

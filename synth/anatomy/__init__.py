"""The skeleton, joint centres from landmarks, and keypoint sets."""

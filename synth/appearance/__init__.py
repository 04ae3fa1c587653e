"""Clothes, hair and skin on a body."""

"""Real pictures and videos, and the people in them."""

"""The search for a front: competitors that breed points, and one engine that has them evaluated."""

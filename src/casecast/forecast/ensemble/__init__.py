"""Members walked forward through the cases, and the weights and bands that their errors give."""

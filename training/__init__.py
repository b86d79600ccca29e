"""Makes the weights of the pretrained network."""

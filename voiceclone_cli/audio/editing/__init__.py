"""What `vocode` can change in a mel and its f0, and in the audio that comes of them."""

"""NSF-HiFiGAN and PC-NSF-HiFiGAN."""

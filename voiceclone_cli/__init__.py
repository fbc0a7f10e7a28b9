"""Give a frozen text-to-speech model a new voice, on a CPU, without PyTorch."""

"""One reader for each kind of file that holds a text."""

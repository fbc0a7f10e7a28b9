"""What an enrollment leaves behind: its files, its figures and its report."""

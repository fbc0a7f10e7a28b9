"""One self-contained web page to judge an enrolled voice by."""

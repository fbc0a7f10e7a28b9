"""The components of `gradcheck`. Each calls the product's own code, on small random weights."""

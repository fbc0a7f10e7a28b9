"""Proofs of the gradients, and the table of which backend can compute them."""

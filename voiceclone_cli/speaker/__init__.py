"""Speaker embeddings, and the similarity between them."""

"""Many enrollments, on this machine or on a Dask cluster."""

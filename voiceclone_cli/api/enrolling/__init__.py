"""The parts that `enroll` and `enroll_each` are made of."""

"""What the response looks like: averages, their amplitudes and latencies, and tests over subjects."""

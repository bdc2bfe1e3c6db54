"""One run after another: late reports and new benchmarks."""

"""The process that parses, recognises and paints. A file that crashes it or keeps it busy harms nothing else."""

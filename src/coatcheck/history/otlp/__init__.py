"""Masked traces over OTLP. `sink` imports nothing heavy; `spans` needs the `otlp` extra."""

"""Secrets that are known by their shape: vendors' tokens, credentials in URLs and headers, private keys."""

from coatcheck.detect.shapes.engine import ShapeFinder

__all__ = ["ShapeFinder"]

"""The web app. It reads through `Sources`, and never opens the vault. Only `guard` is cheap to import."""
